#include "core/base/errors.hpp"
#include "core/base/json.hpp"
#include "core/base/reflect.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <sstream>
#include <unordered_set>

namespace rdmalab::json {
namespace {

using Library = nlohmann::ordered_json;

constexpr std::size_t deepest_nesting = 64;

/// The index just past the string or comment that starts at `at`, or `at` if none does.
std::size_t skip_opaque(std::string_view text, std::size_t at) {
    const auto past = [&](std::string_view end) {
        return std::min(text.find(end, at + 2), text.size() - end.size()) + end.size();
    };
    if (text.substr(at).starts_with("//")) {
        return past("\n");
    }
    if (text.substr(at).starts_with("/*")) {
        return past("*/");
    }
    if (text[at] == '"') {
        do {
            at += text[at] == '\\' ? 2 : 1;
        } while (at < text.size() && text[at] != '"');
        return at + 1;
    }
    return at;
}

/// The library reads comments but not trailing commas. Blanking them keeps every position.
std::string without_trailing_commas(std::string_view text) {
    std::string result(text);
    char* comma = nullptr;
    for (std::size_t at = 0; at < text.size();) {
        const char c = text[at];
        if ((c == ']' || c == '}') && comma != nullptr) {
            *comma = ' ';
        }
        if (std::string_view(" \t\r\n/").find(c) == std::string_view::npos) {
            comma = c == ',' ? &result[at] : nullptr;
        }
        at = std::max(skip_opaque(text, at), at + 1);
    }
    return result;
}

/// Builds Values from the library's SAX calls, noting the line that the reader has reached.
class Builder {
public:
    Builder(std::string_view text, std::string_view file, std::size_t first_line)
        : text_(text), input_(without_trailing_commas(text)),
          file_(std::make_shared<const std::string>(file)), line_(first_line) {}

    Value build() && {
        Library::sax_parse(input_, this, Library::input_format_t::json, true, true);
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

    bool key(std::string& key) {
        if (!open_.back().keys.insert(lower_case(key)).second) {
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
        std::unordered_set<std::string> keys{};
    };

    Origin here() {
        // The last character read may be the line end that finished a number, so it is left out.
        const auto read =
            static_cast<std::size_t>(input_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
        for (; counted_ + 1 < read; ++counted_) {
            line_ += text_[counted_] == '\n' ? 1 : 0;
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

    std::string_view text_;
    std::istringstream input_;
    std::shared_ptr<const std::string> file_;
    std::size_t line_;
    std::size_t counted_ = 0;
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
