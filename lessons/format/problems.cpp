#include "lessons/format/problems.hpp"

#include "core/base/file_format.hpp"
#include "core/base/text.hpp"

#include <fmt/args.h>
#include <fmt/core.h>

#include <algorithm>

namespace rdmalab::lessons {

std::string Problem::cause(const Translate& translate) const {
    std::string words = translate ? translate(message) : message;
    if (quoted.empty()) {
        return words;
    }
    fmt::dynamic_format_arg_store<fmt::format_context> values;
    for (const std::string& value : quoted) {
        values.push_back(value);
    }
    return fmt::vformat(words, values);
}

std::string Problem::text(const Translate& translate) const {
    const std::string place = line == 0 ? file : fmt::format("{}:{}", file, line);
    return InputError(place, cause(translate)).what();
}

void Problems::add(std::string_view place, std::string_view message, Problem::Kind kind,
                   std::vector<std::string> quoted) {
    constexpr std::size_t most = 200;
    Problem problem{kind, std::string(place), 0, std::string(message), std::move(quoted)};
    if (const auto colon = place.rfind(':'); colon != std::string_view::npos) {
        if (const auto line = parse_unsigned(place.substr(colon + 1))) {
            problem.file.resize(colon);
            problem.line = *line;
        }
    }
    if (is_closed_ || std::ranges::count(all_, problem) != 0) {
        return;
    }
    is_closed_ = all_.size() == most;
    if (is_closed_) {
        problem = {kind, "", 0, "there are more problems than these; mend them, and check again"};
    }
    all_.push_back(std::move(problem));
}

bool Problems::attempt(const std::function<void()>& work) {
    const auto note = [&](std::string_view text) {
        const auto end = text.find(": ");
        end == std::string_view::npos ? add("", text)
                                      : add(text.substr(0, end), text.substr(end + 2));
    };
    if (is_closed_) {
        return false;
    }
    try {
        work();
        return true;
    } catch (const NewerFormat& error) {
        all_.clear();
        note(error.what());
        is_closed_ = true;
    } catch (const InputError& error) {
        note(error.what());
    }
    return false;
}

bool Problems::allow_only(const json::Value& object, const std::vector<std::string>& keys) {
    bool allowed = true;
    for (const json::Member& member : object.object()) {
        allowed = attempt([&] { json::Value(json::Object{member}).allow_only(keys); }) && allowed;
    }
    return allowed;
}

std::vector<Problem> Problems::all() const {
    std::vector<Problem> sorted = all_;
    std::ranges::sort(sorted);
    return sorted;
}

std::vector<std::string> Problems::mistakes() const {
    std::vector<std::string> texts;
    for (const Problem& problem : all()) {
        if (problem.kind == Problem::Kind::Mistake) {
            texts.push_back(problem.text());
        }
    }
    return texts;
}

bool Problems::has_mistakes() const {
    return std::ranges::count(all_, Problem::Kind::Mistake, &Problem::kind) != 0;
}

void Problems::refuse_mistakes() const {
    const auto first = std::ranges::find(all_, Problem::Kind::Mistake, &Problem::kind);
    if (first != all_.end()) {
        throw InputError("", first->text());
    }
}

} // namespace rdmalab::lessons
