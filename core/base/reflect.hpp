#pragma once

// No part of the API, although its structs use it.

#include <string_view>

/// Lists a struct's members once, so that files and event patterns can reach them by name.
/// The names are part of the trace format.
#define RDMALAB_FIELDS(...)                                                                        \
    static constexpr std::string_view field_list = #__VA_ARGS__;                                   \
    template <class Visitor>                                                                       \
    void visit_fields(Visitor&& visitor) {                                                         \
        ::rdmalab::visit_named(visitor, field_list, __VA_ARGS__);                                  \
    }                                                                                              \
    template <class Visitor>                                                                       \
    void visit_fields(Visitor&& visitor) const {                                                   \
        ::rdmalab::visit_named(visitor, field_list, __VA_ARGS__);                                  \
    }

namespace rdmalab {

template <class T>
concept Reflected = requires { T::field_list; };

/// Takes the first name off a comma-separated list.
inline std::string_view pop_name(std::string_view& list) {
    const auto comma = list.find(',');
    const auto name = list.substr(0, comma);
    const auto next = list.find_first_not_of(", ", comma);
    list.remove_prefix(next == std::string_view::npos ? list.size() : next);
    return name;
}

template <class Visitor, class... Fields>
void visit_named(Visitor& visitor, std::string_view list, Fields&... fields) {
    (visitor(pop_name(list), fields), ...);
}

} // namespace rdmalab
