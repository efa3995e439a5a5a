#pragma once

// JSON values that remember where they were read, so that any complaint can name the line.
// nlohmann/json does the reading and writing, inside json_text.cpp alone: it is slow to compile.

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace rdmalab::json {

class Value;
struct Member;
using Array = std::vector<Value>;
using Object = std::vector<Member>; ///< In the order written.

struct Origin {
    std::shared_ptr<const std::string> file{};
    std::size_t line = 0;
};

class Value {
public:
    using Data = std::variant<std::nullptr_t, bool, std::int64_t, std::uint64_t, double,
                              std::string, Array, Object>;

    Value();
    Value(bool truth);
    Value(double number);
    Value(const char* text);
    Value(std::string_view text);
    Value(std::string text);
    Value(Array items);
    Value(Object members);
    Value(Data data, Origin origin);
    template <std::integral T>
    Value(T number)
        : Value(std::cmp_greater_equal(+number, 0) ? Data(static_cast<std::uint64_t>(number))
                                                   : Data(static_cast<std::int64_t>(number)),
                {}) {}
    Value(const Value&);
    Value(Value&&) noexcept;
    Value& operator=(const Value&);
    Value& operator=(Value&&) noexcept;
    ~Value();

    const Data& data() const { return data_; }
    Data& data() { return data_; }
    template <class T>
    bool is() const {
        return std::holds_alternative<T>(data_);
    }

    // Each of these throws InputError, with the place, if the value is of another kind.
    bool boolean() const;
    double number() const;
    /// Also takes a string such as "0x1f", since JSON has no hexadecimal numbers.
    std::uint64_t whole(std::uint64_t most = UINT64_MAX) const;
    const std::string& string() const;
    const Array& array() const;
    const Object& object() const;

    /// The member with this key in any letter case, or null.
    const Value* find(std::string_view key) const;
    const Value& at(std::string_view key) const;
    /// Refuses a key that is not listed, and names the nearest one that is.
    void allow_only(const std::vector<std::string>& keys) const;
    void add(std::string key, Value value);

    /// A string as it is; anything else as JSON.
    std::string text() const;
    /// "file:line", or empty for a value that was not read from a file.
    std::string place() const;
    [[noreturn]] void fail(std::string_view cause) const;

private:
    template <class T>
    const T& get(std::string_view wanted) const;

    Data data_;
    Origin origin_;
};

struct Member {
    std::string key;
    Value value;
};

/// Comments and trailing commas are accepted; a repeated key is not. Throws InputError.
Value parse(std::string_view text, std::string_view file, std::size_t first_line = 1);

enum class Layout : std::uint8_t { OneLine, Indented };
std::string dump(const Value& value, Layout layout = Layout::OneLine);

} // namespace rdmalab::json
