#include "views/workbench/files.hpp"

#include "core/base/errors.hpp"
#include "core/base/files.hpp"
#include "lessons/format/folder.hpp"
#include "views/workbench/sketch.hpp"

#include <algorithm>

namespace rdmalab::workbench {

namespace fs = std::filesystem;

namespace {

void take_layout(const std::string& text, const std::string& file, Scenario& scenario) {
    constexpr double farthest = 1e6;
    if (!trim(text).starts_with('{') && !trim(text).starts_with('/')) {
        return;
    }
    const json::Value root = json::parse(text, file);
    const json::Value* layout = root.find("layout");
    for (auto& [name, place] : scenario.places) {
        const json::Value* given = layout != nullptr ? layout->find(name) : nullptr;
        if (given == nullptr) {
            continue;
        }
        if (given->array().size() != 2) {
            given->fail("a place has two numbers, as [130, 0]");
        }
        const auto along = [&](std::size_t axis) {
            return static_cast<float>(
                std::clamp(given->array()[axis].number(), -farthest, farthest));
        };
        place = on_grid({along(0), along(1)});
    }
}

} // namespace

Scenario scenario_on(fabric::Fabric fabric) {
    Scenario scenario{.fabric = std::move(fabric)};
    scenario.fabric.name = fs::path(scenario.fabric.name).filename().string();
    arrange(scenario);
    return scenario;
}

Opened open(const std::string& source) {
    const bool has_steps = is_lesson(source);
    Opened opened;
    if (has_steps) {
        take_steps(lessons::load_lesson(fs::absolute(source).string()), opened.scenario);
    }
    const std::string file = has_steps ? (fs::path(source) / fabric_file).string() : source;
    fabric::LoadedFabric loaded = fabric::load(file);
    // A shape wins over a file of its name, and then has no folder in its own.
    const bool from_file = loaded.fabric.name == file && file.find_first_of("/.") != file.npos;
    Scenario placed = scenario_on(std::move(loaded.fabric));
    if (std::error_code unreadable; from_file && fs::is_regular_file(file, unreadable)) {
        take_layout(read_text_file(file), file, placed);
    }
    opened.scenario.fabric = std::move(placed.fabric);
    opened.scenario.places = std::move(placed.places);
    opened.warnings = std::move(loaded.warnings);
    return opened;
}

void save_fabric(const Scenario& scenario, const fs::path& file) {
    if (scenario.fabric.nodes.empty()) {
        throw Refusal("nothing-to-save");
    }
    OutputFile output(file);
    output.stream() << fabric_text(scenario);
    output.commit();
}

void save_lesson(const Files& files, const fs::path& folder) {
    std::error_code unreadable;
    if (fs::exists(folder, unreadable) && !is_lesson(folder) &&
        !(fs::is_directory(folder, unreadable) && fs::is_empty(folder, unreadable))) {
        throw Refusal("not-a-lesson", {{"name", folder.filename().string()}});
    }
    lessons::write_files(folder, files);
}

bool is_lesson(const fs::path& folder) {
    std::error_code unreadable;
    return !folder.empty() && fs::is_regular_file(folder / "lesson.json", unreadable);
}

std::vector<Entry> entries_of(const fs::path& folder) {
    std::vector<Entry> entries;
    std::error_code error;
    for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator();
         at.increment(error)) {
        std::error_code unreadable;
        const std::string name = at->path().filename().string();
        if (name.starts_with('.')) {
            continue;
        }
        if (at->is_directory(unreadable)) {
            entries.push_back({is_lesson(*at) ? Entry::Kind::Lesson : Entry::Kind::Folder, name});
        } else if (at->is_regular_file(unreadable)) {
            entries.push_back({Entry::Kind::File, name});
        }
    }
    if (error) {
        throw InputError(folder.string(), error.message());
    }
    std::ranges::sort(entries);
    return entries;
}

} // namespace rdmalab::workbench
