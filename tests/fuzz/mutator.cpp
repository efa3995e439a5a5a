#include "tests/fuzz/mutator.hpp"

#include "core/base/text.hpp"

#include <algorithm>
#include <cstring>
#include <set>

namespace rdmalab::fuzz {
namespace {

constexpr std::string_view between_words = " \t\n\"'{}[](),:;=+";

std::vector<std::string_view> words_in(std::string_view text) {
    std::vector<std::string_view> words;
    for (std::size_t at = text.find_first_not_of(between_words); at < text.size();) {
        const std::size_t end = text.find_first_of(between_words, at);
        words.push_back(text.substr(at, end - at));
        at = text.find_first_not_of(between_words, end);
    }
    return words;
}

bool is_number(std::string_view word) {
    return word[0] >= '0' && word[0] <= '9';
}

} // namespace

Mutator::Mutator(Target::Form form, const Inputs& seeds) : form_(form) {
    std::set<std::string_view> known;
    for (const std::string& seed : seeds) {
        std::ranges::copy(words_in(seed), std::inserter(known, known.end()));
    }
    words_.assign(known.begin(), known.end());
    const std::string listed = contents_of(in_repository("tests/fuzz/extremes.txt"));
    for (const std::string_view word : words_in(listed)) {
        extremes_.emplace_back(word);
    }
}

std::string Mutator::mutated(std::string_view input, unsigned seed) {
    random_.seed(seed);
    std::string changed(input);
    if (form_ == Target::Form::Binary) {
        // A script goes on after a call that fails, and each run of one is dear.
        for (std::size_t left = 1 + below(1 + input.size() / 200); left > 0; --left) {
            change_field(changed);
        }
    } else if (below(4) == 0) {
        move_part(changed, below(2) == 0 ? '\n' : ',');
    } else {
        change_word(changed);
    }
    return changed;
}

/// Mostly a number, since a changed key is only refused.
void Mutator::change_word(std::string& text) {
    std::vector<std::string_view> words = words_in(text);
    if (below(3) > 0 && std::ranges::any_of(words, is_number)) {
        std::erase_if(words, std::not_fn(is_number));
    }
    if (words.empty()) {
        return;
    }
    const std::string_view word = words[below(words.size())];
    std::string other =
        below(2) == 0 ? std::string(words[below(words.size())]) : words_[below(words_.size())];
    if (below(is_number(word) ? 4 : 2) > 0 && (is_number(word) || below(4) == 0)) {
        // With the unit that it had, or without.
        other = extremes_[below(extremes_.size())];
        other += word.substr(below(2) == 0
                                 ? word.size()
                                 : std::min(word.find_first_not_of("0123456789."), word.size()));
    }
    text.replace(word.data() - text.data(), word.size(), other);
}

/// Removes a line, or an entry of a list; or copies it, or moves it.
void Mutator::move_part(std::string& text, char separator) {
    const auto boundary = [&] { return text.rfind(separator, below(text.size())) + 1; };
    const std::size_t start = boundary();
    const std::string part =
        text.substr(start, std::min(text.find(separator, start), text.size()) + 1 - start);
    const std::size_t choice = below(3);
    if (choice != 0) {
        text.erase(start, part.size());
    }
    if (choice != 1) {
        text.insert(boundary(), part);
    }
}

/// In place, so that what follows keeps its meaning.
void Mutator::change_field(std::string& bytes) {
    const std::size_t size = std::size_t{1} << below(4);
    if (bytes.size() <= size) {
        return;
    }
    const std::uint64_t power = std::uint64_t{1} << below(8 * size);
    const auto values =
        std::to_array<std::uint64_t>({0, below(4), below(64), power, power - 1, ~below(4)});
    std::size_t at = below(bytes.size() - size + 1);
    // Most bytes are zero and unused, so those near others come first.
    for (int tries = 0; tries < 4 && bytes.find_first_not_of('\0', at) > at + 4; ++tries) {
        at = below(bytes.size() - size + 1);
    }
    std::memcpy(&bytes[at], &values.at(below(values.size())), size);
}

} // namespace rdmalab::fuzz
