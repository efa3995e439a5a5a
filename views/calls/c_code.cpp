#include "views/calls/c_code.hpp"

#include <algorithm>

namespace rdmalab::views {
namespace {

/// The length of the text up to the first place where a line may end.
std::size_t first_piece(std::string_view text) {
    std::size_t length = text.size();
    for (const std::string_view joint : {", ", "| ", "= ibv", "= rdma"}) {
        if (const auto at = text.find(joint); at != std::string_view::npos) {
            length = std::min(length, at + 1);
        }
    }
    return length;
}

} // namespace

void CCode::statement(std::string_view text) {
    wrap("", "    ", std::string(text) + ";");
}

void CCode::initialise(std::string_view declaration, const CFields& fields, std::string_view cast) {
    if (layout_.packed) {
        std::vector<std::string> members;
        for (const CField& field : fields) {
            members.push_back(fmt::format(".{} = {}", field.name, field.value));
        }
        statement(fmt::format("{} = {}{{{}}}", declaration, cast, join(members, ", ")));
        return;
    }
    lines_.push_back(fmt::format("{} = {}{{", declaration, cast));
    for (const auto& [name, value, remark] : fields) {
        wrap("    ", "        ", fmt::format(".{} = {},", name, value));
        if (const std::string comment = " // " + remark;
            !remark.empty() && lines_.back().size() + comment.size() <= layout_.columns) {
            lines_.back() += comment;
        }
    }
    lines_.emplace_back("};");
}

void CCode::result(std::string_view text) {
    wrap("// => ", "//    ", text);
}

void CCode::wrap(std::string_view first, std::string_view continuation, std::string_view text) {
    const std::size_t head = first_piece(text);
    lines_.push_back(std::string(first).append(text.substr(0, head)));
    for (text.remove_prefix(head); !text.empty();) {
        const std::string_view piece = text.substr(0, first_piece(text));
        if (lines_.back().size() + piece.size() <= layout_.columns) {
            lines_.back() += piece;
        } else {
            lines_.push_back(std::string(continuation).append(trim(piece)));
        }
        text.remove_prefix(piece.size());
    }
}

std::string c_name(std::string_view label) {
    const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    // C takes letters beyond ASCII in identifiers.
    const auto is_letter = [](char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
               static_cast<unsigned char>(c) >= 0x80;
    };
    std::string name = label.empty() || is_digit(label.front()) ? "_" : "";
    for (const char c : label) {
        name += is_letter(c) || is_digit(c) ? c : '_';
    }
    return name;
}

} // namespace rdmalab::views
