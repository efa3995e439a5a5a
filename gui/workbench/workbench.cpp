#include "gui/workbench/workbench.hpp"

#include "core/base/errors.hpp"
#include "views/translation.hpp"
#include "views/workbench/fabric_edits.hpp"

#include <utility>

namespace rdmalab::gui {

using workbench::Scenario;

namespace {

Remark remark_of(const std::vector<std::string>& lines, views::Tone tone) {
    Remark remark{.tone = tone};
    for (const auto& [language, code] : names(Language{})) {
        std::string& text = remark.text.texts[language];
        for (const std::string& line : lines) {
            text += (text.empty() ? "" : "\n") + views::translated(line, language);
        }
    }
    return remark;
}

} // namespace

Workbench::Workbench(workbench::Opened opened, std::uint64_t seed,
                     std::optional<std::filesystem::path> recovery_folder,
                     const std::filesystem::path& file)
    : history_(Scenario{}), seed_(seed), recovery_(std::move(recovery_folder)),
      can_recover_(recovery_.abandoned().has_value()) {
    if (can_recover_) {
        tell("can-recover", {}, views::Tone::Accent);
    }
    start_on(std::move(opened));
    file_ = file;
    chooser.folder = file.parent_path();
}

void Workbench::start_on(workbench::Opened opened) {
    history_ = workbench::History(std::move(opened.scenario));
    mode = scenario().steps.empty() ? Mode::Build : Mode::Run;
    view = {};
    form.reset();
    dialog = Dialog::None;
    file_.clear();
    written_.reset();
    step_to_play_.reset();
    if (!opened.warnings.empty()) {
        remark = remark_of(opened.warnings, views::Tone::Busy);
    }
    refresh();
}

std::string Workbench::name() const {
    return file_.empty() ? scenario().fabric.name : file_.filename().string();
}

bool Workbench::attempt(const std::function<void()>& action) {
    remark.reset();
    try {
        action();
        return true;
    } catch (const workbench::Refusal& refusal) {
        remark.emplace();
        for (const auto& [language, code] : names(Language{})) {
            remark->text.texts[language] = refusal.in(language);
        }
    } catch (const InputError& error) {
        remark = remark_of({error.what()}, views::Tone::Bad);
    }
    return false;
}

void Workbench::tell(std::string_view id, const views::Details& details, views::Tone tone) {
    remark = {.tone = tone};
    for (const auto& [language, code] : names(Language{})) {
        remark->text.texts[language] = workbench::say(id, language, details);
    }
}

bool Workbench::change(const std::function<void(Scenario&)>& edit, std::string_view gesture) {
    const bool done = attempt([&] { history_.change(edit, gesture); });
    refresh();
    return done;
}

void Workbench::refresh() {
    const Scenario& now = scenario();
    if (view.selection.cable ? *view.selection.cable >= now.fabric.links.size()
                             : !now.places.contains(view.selection.box)) {
        view.selection = {};
    }
    view.loose_end = now.places.contains(view.loose_end) ? view.loose_end : "";
    mode = can_run() ? mode : Mode::Build;
    sketch_ = workbench::sketch_of(now);
    settings_ = workbench::settings_of(now, view.selection);
}

void Workbench::show(Mode wanted) {
    attempt([&] {
        if (wanted == Mode::Run && !can_run()) {
            throw workbench::Refusal("needs-host");
        }
        mode = wanted;
        form.reset();
    });
}

void Workbench::select(Part part) {
    view.selection = std::move(part);
    remark.reset();
    form.reset();
    refresh();
}

void Workbench::select_neighbour(bool later) {
    std::vector<Part> parts;
    for (const workbench::SketchBox& box : sketch_.boxes) {
        parts.push_back({box.name});
    }
    for (std::size_t cable = 0; view.loose_end.empty() && cable < sketch_.cables.size(); ++cable) {
        parts.push_back({.cable = cable});
    }
    if (!later) {
        std::ranges::reverse(parts);
    }
    if (!parts.empty()) {
        const auto here = std::ranges::find(parts, view.selection);
        select(here == parts.end() || here + 1 == parts.end() ? parts.front() : *(here + 1));
        view.must_reveal = true;
    }
}

void Workbench::add_box(bool is_switch, std::optional<views::Point> place) {
    const views::Point at =
        workbench::on_grid(place ? *place : workbench::next_place(sketch_, is_switch));
    std::string added;
    if (change([&](Scenario& next) {
            added = is_switch ? workbench::add_switch(next, at) : workbench::add_host(next, at);
        })) {
        select({added});
        view.must_reveal = !place;
    }
}

void Workbench::plug(const std::string& box) {
    const std::string from = std::exchange(view.loose_end, "");
    if (from.empty()) {
        view.loose_end = box;
    } else if (from != box &&
               change([&](Scenario& next) { workbench::add_cable(next, from, box); })) {
        select({.cable = scenario().fabric.links.size() - 1});
    }
}

void Workbench::move_selection(views::Point by, std::string_view gesture) {
    if (const std::string box = view.selection.box; !box.empty()) {
        change(
            [&](Scenario& next) { next.places[box] = workbench::on_grid(next.places[box] + by); },
            gesture.empty() ? "" : std::string(gesture) + box);
        view.must_reveal = true;
    }
}

void Workbench::remove_selection() {
    if (const Part part = std::exchange(view.selection, {}); part != Part{}) {
        change([&](Scenario& next) { workbench::remove(next, part); });
    }
}

void Workbench::tidy() {
    view.must_fit = change(workbench::arrange);
}

void Workbench::set(std::size_t index, const std::string& value) {
    const workbench::Setting setting = settings_.at(index);
    if (value == setting.field.value) {
        return;
    }
    if (!change([&](Scenario& next) { setting.set(next, value); })) {
        remark->setting = index;
    } else if (setting.field.key == "name") {
        select({value});
    } else if (setting.field.key == "more") {
        tell("keys-set", {{"keys", value}});
    }
}

void Workbench::begin_step(const workbench::Form& kind) {
    dialog = Dialog::None;
    attempt([&] { form = {.form = &kind, .fields = workbench::fields_of(kind, scenario())}; });
}

void Workbench::edit_step(std::size_t step) {
    const json::Value& old = scenario().steps.at(step);
    const workbench::Form* kind = workbench::form_of(old);
    attempt([&] {
        form = {
            .form = kind, .fields = workbench::fields_of(*kind, scenario(), &old), .step = step};
    });
}

void Workbench::remove_step(std::size_t step) {
    change([&](Scenario& next) {
        next.steps.erase(next.steps.begin() + static_cast<std::ptrdiff_t>(step));
    });
    step_to_play_ = step;
}

void Workbench::move_step(std::size_t step, bool later) {
    if (const std::size_t other = later ? step + 1 : step - 1; other < scenario().steps.size()) {
        change([&](Scenario& next) { std::swap(next.steps.at(step), next.steps.at(other)); });
        step_to_play_ = other;
    }
}

void Workbench::set_faults(std::vector<std::string> faults) {
    change([&](Scenario& next) { next.faults = std::move(faults); });
}

void Workbench::submit_form() {
    const OpenForm filled = *form;
    if (filled.form == nullptr) {
        attempt([&] {
            const auto opened =
                workbench::open(workbench::shape_source(filled.shape, filled.fields));
            once_safe([this, opened] { start_on(opened); });
        });
        return;
    }
    const std::size_t step = filled.step.value_or(scenario().steps.size());
    if (change([&](Scenario& next) {
            next.steps.resize(std::max(next.steps.size(), step + 1));
            next.steps[step] = workbench::make_step(*filled.form, filled.fields);
        })) {
        form.reset();
        step_to_play_ = step;
    }
}

void Workbench::undo() {
    history_.undo();
    select(view.selection);
}

void Workbench::redo() {
    history_.redo();
    select(view.selection);
}

void Workbench::confirm() {
    switch (dialog) {
    case Dialog::Chooser: accept_name(); break;
    case Dialog::Unsaved: save_and_go_on(); break;
    case Dialog::None: form ? submit_form() : void(); break;
    default: break;
    }
}

bool Workbench::dismiss() {
    const bool had_remark = std::exchange(remark, std::nullopt).has_value();
    if (dialog == Dialog::Replace) {
        dialog = Dialog::Chooser;
    } else if (dialog != Dialog::None) {
        dialog = Dialog::None;
        waiting_ = {};
    } else if (form) {
        form.reset();
    } else if (mode == Mode::Run) {
        return had_remark;
    } else if (!view.loose_end.empty() || view.tool != EditorView::Tool::Select) {
        view.loose_end.clear();
        view.tool = EditorView::Tool::Select;
    } else {
        select({});
    }
    return true;
}

bool Workbench::wants_run() const {
    return can_run() && !(taken_ && taken_->runs_like(history_.fingerprint()));
}

MakeRun Workbench::take_run(Language language) {
    taken_ = history_.fingerprint();
    return [copy = scenario(), seed = seed_, language](const std::atomic<bool>* cancel) {
        return workbench::run(copy, seed, language, cancel);
    };
}

bool Workbench::receive(views::Walkthrough& walk, bool keeps_place) {
    const auto before = std::exchange(shown_, taken_);
    run_ = &walk.run();
    views::Player& player = walk.player();
    const std::size_t last = player.steps().size() - 1;
    if (!keeps_place) {
        player.go_to_step(last);
        walk.note_progress();
    }
    if (is_current() && step_to_play_) {
        // The run's first step is not the scenario's, and what follows the last is its packets.
        const std::size_t step = *std::exchange(step_to_play_, std::nullopt) + 1;
        player.go_to_step(step >= scenario().steps.size() ? last : step);
        if (player.stop().step > scenario().steps.size()) {
            player.replay_step();
        }
    }
    return !before || before->fabric != shown_->fabric;
}

} // namespace rdmalab::gui
