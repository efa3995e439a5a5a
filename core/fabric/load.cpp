#include "core/base/errors.hpp"
#include "core/base/files.hpp"
#include "core/fabric/fabric.hpp"
#include "core/fabric/shapes.hpp"

#include <algorithm>

namespace rdmalab::fabric {
namespace {

/// A shape's name wins over a file of that name, which ./pair still reaches.
bool names_a_file(const std::string& source) {
    const std::string head = lower_case(trim(std::string_view(source).substr(0, source.find(':'))));
    if (std::ranges::count(shape_names(), head) != 0) {
        return false;
    }
    std::error_code ignored;
    return head.find_first_of("/.") != std::string::npos ||
           std::filesystem::exists(source, ignored);
}

} // namespace

LoadedFabric load(const std::string& source) {
    if (!names_a_file(source)) {
        return {.fabric = make_shape(source.empty() ? "pair" : source)};
    }
    const std::string text = read_text_file(source);
    LoadedFabric loaded{.fabric = from_json(json::parse(text, source))};
    loaded.fabric.name = source;
    return loaded;
}

} // namespace rdmalab::fabric
