#include "lessons/format/problems.hpp"

#include "core/base/errors.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rdmalab::lessons {

std::string Problem::text() const {
    const std::string place = line == 0 ? file : fmt::format("{}:{}", file, line);
    return InputError(place, message).what();
}

void Problems::add(std::string_view place, std::string_view message, Problem::Kind kind) {
    Problem problem{kind, std::string(place), 0, std::string(message)};
    if (const auto colon = place.rfind(':'); colon != std::string_view::npos) {
        if (const auto line = parse_unsigned(place.substr(colon + 1))) {
            problem.file.resize(colon);
            problem.line = *line;
        }
    }
    if (std::ranges::count(all_, problem) == 0) {
        all_.push_back(std::move(problem));
    }
}

bool Problems::attempt(const std::function<void()>& work) {
    try {
        work();
        return true;
    } catch (const InputError& error) {
        const std::string_view text = error.what();
        const auto end = text.find(": ");
        end == std::string_view::npos ? add("", text)
                                      : add(text.substr(0, end), text.substr(end + 2));
        return false;
    }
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
