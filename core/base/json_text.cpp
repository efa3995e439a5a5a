#include "core/base/errors.hpp"
#include "core/base/json.hpp"
#include "core/base/overloaded.hpp"
#include "core/base/reflect.hpp"
#include "core/base/text.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <unordered_set>

namespace rdmalab::json {
namespace {

using Library = nlohmann::ordered_json;

constexpr std::size_t deepest_nesting = 64;
constexpr std::size_t many_keys = 16;

/// The index just past the string that starts at `at`.
std::size_t skip_string(std::string_view text, std::size_t at) {
    do {
        at += text[at] == '\\' ? 2 : 1;
    } while (at < text.size() && text[at] != '"');
    return at + 1;
}

/// The index just past the comment that starts at `at`, or past the slash if none does.
std::size_t skip_comment(std::string_view text, std::size_t at) {
    const std::string_view start = text.substr(at, 2);
    if (start != "//" && start != "/*") {
        return at + 1;
    }
    const std::string_view end = start == "//" ? "\n" : "*/";
    return std::min(text.find(end, at + 2), text.size() - end.size()) + end.size();
}

/// The library reads comments but not trailing commas. Blanking them keeps every position.
std::string without_trailing_commas(std::string_view text) {
    std::string result(text);
    char* comma = nullptr;
    for (std::size_t at = 0; at < text.size();) {
        const char c = text[at];
        if (c == '/') {
            at = skip_comment(text, at);
            continue;
        }
        if ((c == ']' || c == '}') && comma != nullptr) {
            *comma = ' ';
        }
        if (static_cast<unsigned char>(c) > ' ') {
            comma = c == ',' ? &result[at] : nullptr;
        }
        at = c == '"' ? skip_string(text, at) : at + 1;
    }
    return result;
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
        : text_(without_trailing_commas(text)), file_(std::make_shared<const std::string>(file)),
          line_(first_line), line_end_(text_.find('\n')) {}

    Value build() && {
        read_ = text_.data();
        const char* end = text_.data() + text_.size();
        Library::sax_parse(SharedPosition{&read_}, SharedPosition{&end}, this,
                           Library::input_format_t::json, true, true);
        return std::move(root_);
    }

    bool null() { return put(nullptr); }
    bool boolean(bool truth) { return put(truth); }
    bool number_integer(std::int64_t number) { return put(number); }
    bool number_unsigned(std::uint64_t number) { return put(number); }
    bool number_float(double number, const std::string& /*spelling*/) { return put(number); }
    bool string(std::string& text) { return put(std::move(text)); }
    static bool binary(Library::binary_t& /*never in text*/) { return false; }
    bool start_object(std::size_t /*size*/) {
        Object members;
        members.reserve(many_keys / 2);
        return open(std::move(members));
    }
    bool start_array(std::size_t /*size*/) { return open(Array{}); }
    bool end_object() { return close(); }
    bool end_array() { return close(); }

    bool key(std::string& key) {
        if (open_.back().has_already(key)) {
            Value(nullptr, here()).fail(fmt::format("the key '{}' is given twice", key));
        }
        open_.back().value.add(std::move(key), {});
        return true;
    }

    bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                     const std::exception& error) {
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
        if (open_.size() > deepest_nesting) {
            open_.back().value.fail(fmt::format("nested more than {} deep", deepest_nesting));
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
    Value root_;
};

Library convert(const Value& value) {
    return std::visit(Overloaded{[](const Array& items) {
                                     auto result = Library::array();
                                     for (const Value& item : items) {
                                         result.push_back(convert(item));
                                     }
                                     return result;
                                 },
                                 [](const Object& members) {
                                     auto result = Library::object();
                                     for (const Member& member : members) {
                                         result[member.key] = convert(member.value);
                                     }
                                     return result;
                                 },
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
