#include "core/base/errors.hpp"
#include "core/base/json.hpp"
#include "core/base/limits.hpp"
#include "core/base/overloaded.hpp"
#include "core/base/reflect.hpp"
#include "core/base/text.hpp"
#include "core/base/typed_text.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <bit>
#include <span>
#include <unordered_set>

namespace rdmalab::json {
namespace {

using Library = nlohmann::ordered_json;

constexpr std::size_t many_keys = 16;

/// Of the string at the start of `text`, with its quotation marks.
std::size_t string_size(std::string_view text) {
    std::size_t at = 0;
    do {
        at += text[at] == '\\' ? 2 : 1;
    } while (at < text.size() && text[at] != '"');
    return std::min(at + 1, text.size());
}

/// Of the comment or the line of a Markdown fence at the start of `text`; 0 if none is there.
std::size_t comment_size(std::string_view text) {
    if (text.starts_with("/*")) {
        const std::size_t end = text.find("*/", 2);
        return end == std::string_view::npos ? 0 : end + 2;
    }
    const bool ends_with_line =
        text.starts_with("//") || text.starts_with('#') || text.starts_with("```");
    return ends_with_line ? std::min(text.find('\n'), text.size()) : 0;
}

/// The library takes no trailing comma, no "True" and no odd space. Strings stay as they are, and
/// everything stays on its line.
std::string as_strict_json(std::string_view text) {
    std::string strict;
    strict.reserve(text.size());
    std::size_t comma = std::string::npos;
    const auto append = [&](char c) {
        if ((c == ']' || c == '}') && comma != std::string::npos) {
            strict[comma] = ' ';
        }
        if (static_cast<unsigned char>(c) > ' ') {
            comma = c == ',' ? strict.size() : std::string::npos;
        }
        strict += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    };
    for (std::size_t size = 0; !text.empty(); text.remove_prefix(size)) {
        const char c = text.front();
        size = c == '/' || c == '#' || c == '`' ? comment_size(text) : 0;
        if (size != 0) {
            strict += ' ';
            strict.append(std::ranges::count(text.substr(0, size), '\n'), '\n');
        } else if (c == '"') {
            size = string_size(text);
            strict += text.substr(0, size);
            comma = std::string::npos;
        } else if (static_cast<unsigned char>(c) > '~') {
            // A character of UTF-8 has as many bytes as its first has leading ones.
            size = std::clamp<std::size_t>(std::countl_one(static_cast<unsigned char>(c)), 1,
                                           text.size());
            const std::string typed = as_typed(text.substr(0, size));
            std::ranges::for_each(typed == "\"" ? text.substr(0, size) : typed, append);
        } else {
            size = 1;
            append(c);
        }
    }
    return strict;
}

/// The library does not say how far it has read, so it reads through a position that we can see.
struct SharedPosition {
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = char;

    const char** at;

    char operator*() const { return **at; }
    SharedPosition& operator++() {
        ++*at;
        return *this;
    }
    friend bool operator==(SharedPosition a, SharedPosition b) { return *a.at == *b.at; }
};

/// Builds Values from the library's SAX calls, noting the line that the reader has reached.
class Builder {
public:
    Builder(std::string_view text, std::string_view file, std::size_t first_line)
        : text_(as_strict_json(text)), file_(std::make_shared<const std::string>(file)),
          line_(first_line), line_end_(text_.find('\n')) {}

    Value build() && {
        read_ = text_.data();
        const char* end = text_.data() + text_.size();
        Library::sax_parse(SharedPosition{&read_}, SharedPosition{&end}, this);
        return std::move(root_);
    }

    bool null() { return put(nullptr); }
    bool boolean(bool truth) { return put(truth); }
    bool number_integer(std::int64_t number) { return put(number); }
    bool number_unsigned(std::uint64_t number) { return put(number); }
    bool number_float(double number, const std::string& /*spelling*/) { return put(number); }
    bool string(std::string& text) { return put(std::move(text)); }
    static bool binary(Library::binary_t& /*never in text*/) { return false; }
    bool start_object(std::size_t /*size*/) { return open(Object{}); }
    bool start_array(std::size_t /*size*/) { return open(Array{}); }
    bool end_object() { return close(); }
    bool end_array() { return close(); }

    bool key(const std::string& written) {
        std::string key(trim(written));
        if (open_.back().has_already(key)) {
            Value(nullptr, here()).fail(fmt::format("the key '{}' is given twice", key));
        }
        auto& members = std::get<Object>(open_.back().value.data());
        if (members.size() == 2) {
            members.reserve(many_keys / 2);
        }
        members.push_back({std::move(key), {}});
        return true;
    }

    bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                     const std::exception& error) {
        const std::string_view last =
            std::string_view(text_).substr(std::max(read_ - text_.data(), std::ptrdiff_t{1}) - 1);
        for (const std::string_view mark : {"'", "“", "”", "„", "‘", "＂"}) {
            if (last.starts_with(mark)) {
                Value(nullptr, here())
                    .fail(fmt::format("bad JSON: write a plain \" in place of {}", mark));
            }
        }
        // The library's message begins with its own error number and position.
        std::string_view cause = error.what();
        const auto dash = cause.find(" - ");
        cause.remove_prefix(dash == std::string_view::npos ? cause.find("] ") + 2 : dash + 3);
        Value(nullptr, here()).fail(fmt::format("bad JSON: {:.200}", cause));
    }

private:
    struct Container {
        Value value;
        /// In lower case, once there are too many to search.
        std::unordered_set<std::string> keys{};

        bool has_already(const std::string& key) {
            const Object& members = value.object();
            if (members.size() < many_keys) {
                return value.find(key) != nullptr;
            }
            for (const Member& member : std::span(members).subspan(keys.size())) {
                keys.insert(lower_case(member.key));
            }
            return keys.contains(lower_case(key));
        }
    };

    Origin here() {
        // The last character read may be the line end that finished a number, so it is left out.
        const auto read = static_cast<std::size_t>(read_ - text_.data());
        while (line_end_ != std::string::npos && line_end_ + 1 < read) {
            ++line_;
            line_end_ = text_.find('\n', line_end_ + 1);
        }
        return {file_, line_};
    }

    bool put(Value::Data data) { return attach(Value(std::move(data), here())); }

    bool attach(Value value) {
        if (++values_ > limits::json_values) {
            value.fail(
                fmt::format("there are more values than the limit of {}", limits::json_values));
        }
        if (open_.empty()) {
            root_ = std::move(value);
        } else if (auto* items = std::get_if<Array>(&open_.back().value.data())) {
            items->push_back(std::move(value));
        } else {
            std::get<Object>(open_.back().value.data()).back().value = std::move(value);
        }
        return true;
    }

    bool open(Value::Data empty) {
        open_.push_back({Value(std::move(empty), here())});
        if (open_.size() > limits::json_depth) {
            open_.back().value.fail(fmt::format("nested more than {} deep", limits::json_depth));
        }
        return true;
    }

    bool close() {
        Value done = std::move(open_.back().value);
        open_.pop_back();
        return attach(std::move(done));
    }

    std::string text_;
    const char* read_ = nullptr;
    std::shared_ptr<const std::string> file_;
    std::size_t line_;
    std::size_t line_end_;
    std::vector<Container> open_;
    std::size_t values_ = 0;
    Value root_;
};

Library convert(const Value& value);

/// The library searches all keys for each new one, and a large fabric has 100,000 counters.
Library convert_members(const Object& members) {
    auto result = Library::object();
    auto& written = result.get_ref<Library::object_t&>();
    written.reserve(members.size());
    std::unordered_set<std::string_view> keys;
    for (const Member& member : members) {
        if (members.size() > many_keys && keys.insert(member.key).second) {
            written.emplace_back(member.key, convert(member.value));
        } else {
            result[member.key] = convert(member.value);
        }
    }
    return result;
}

Library convert(const Value& value) {
    return std::visit(Overloaded{[](const Array& items) {
                                     auto result = Library::array();
                                     for (const Value& item : items) {
                                         result.push_back(convert(item));
                                     }
                                     return result;
                                 },
                                 [](const Object& members) { return convert_members(members); },
                                 [](const auto& scalar) { return Library(scalar); }},
                      value.data());
}

} // namespace

Value parse(std::string_view text, std::string_view file, std::size_t first_line) {
    return Builder(text, file, first_line).build();
}

std::string dump(const Value& value, Layout layout) {
    return convert(value).dump(layout == Layout::Indented ? 2 : -1, ' ', false,
                               Library::error_handler_t::replace);
}

} // namespace rdmalab::json
