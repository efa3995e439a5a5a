#pragma once

#include "core/base/text.hpp"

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
    const auto name = trim(list.substr(0, comma));
    list.remove_prefix(comma == std::string_view::npos ? list.size() : comma + 1);
    return name;
}

template <class Visitor, class... Fields>
void visit_named(Visitor& visitor, std::string_view list, Fields&... fields) {
    (visitor(pop_name(list), fields), ...);
}

/// Several lambdas as one visitor of a variant.
template <class... Lambdas>
struct Overloaded : Lambdas... {
    using Lambdas::operator()...;
};
template <class... Lambdas>
Overloaded(Lambdas...) -> Overloaded<Lambdas...>;

} // namespace rdmalab
