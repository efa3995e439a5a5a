#include "core/base/file_format.hpp"

#include "core/base/text.hpp"

#include <fmt/core.h>

namespace rdmalab {

json::Value FileFormat::header() const {
    return json::Object{{"format", name}, {"version", version}};
}

std::uint64_t FileFormat::check(const json::Value& file) const {
    const json::Value* format = file.find("format");
    if (format != nullptr && !equal_ignoring_case(trim(format->string()), name)) {
        format->fail(fmt::format("this is '{}', not '{}'", format->string(), name));
    }
    const json::Value* given = file.find("version");
    if (given == nullptr) {
        return 1;
    }
    if (given->whole() == 0) {
        given->fail("versions start at 1");
    }
    if (given->whole() > version) {
        throw NewerFormat(given->place(),
                          fmt::format("made by a newer rdmalab: format {} version {}, this one "
                                      "reads up to {}",
                                      name, given->whole(), version));
    }
    return given->whole();
}

std::string set_aside(const std::filesystem::path& file) {
    std::error_code error;
    std::string name = file.string() + ".damaged";
    for (int number = 2; std::filesystem::exists(name, error); ++number) {
        name = fmt::format("{}.damaged-{}", file.string(), number);
    }
    std::filesystem::rename(file, name, error);
    if (error) {
        throw InputError(file.string(), "it is damaged, and cannot be moved: " + error.message());
    }
    return name;
}

} // namespace rdmalab
