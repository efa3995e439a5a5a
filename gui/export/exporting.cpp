#include "gui/export/exporting.hpp"

#include "core/base/errors.hpp"
#include "core/base/files.hpp"
#include "core/base/user_folders.hpp"
#include "gui/compare/parts.hpp"
#include "gui/dialogs/dialogs.hpp"
#include "gui/export/pictures.hpp"
#include "gui/fabric/parts.hpp"
#include "views/compare/exports.hpp"
#include "views/compare/words.hpp"
#include "views/translation.hpp"

#include <cctype>

namespace rdmalab::gui {
namespace {

constexpr std::size_t most_rows_on_a_page = 30;
/// More rows would make a picture higher than many programs can show.
constexpr std::size_t most_exported_rows = 1000;

std::string export_words(Session& session, std::string_view id,
                         const views::Details& details = {}) {
    return views::text("gui." + std::string(id), session.arrangement().language, details);
}

/// Where a picture comes from, so that a simulated figure is not taken for a measured one.
std::string source_of_picture(Session& session) {
    const Language language = session.arrangement().language;
    if (const Comparison* comparison = session.comparison()) {
        return views::title_of(comparison->experiment(), language) + " · " +
               export_words(session, "backend.sim");
    }
    const Walkthrough& walk = *session.walkthrough();
    return export_words(
        session, "export.source",
        {{"lesson", session.lesson().title.in(language)},
         {"step", walk.player().stop().step + 1},
         {"backend", export_words(session, "backend." + to_text(walk.trace().backend))}});
}

Exportable drawn(std::string label, std::string name, std::function<Picture(Illustrator)> draw) {
    return {std::move(label), std::move(name), [kept = std::move(draw)](Session& session) {
                return svg_file(kept(Illustrator(session)), source_of_picture(session));
            }};
}

Exportable plotted(Session& session, const std::string& about, std::string name, views::Plot plot) {
    plot.title = session.walkthrough()->step().title.in(session.arrangement().language);
    plot.notes.push_back(source_of_picture(session));
    return {export_words(session, "export.plot", {{"about", about}}), std::move(name),
            [kept = std::move(plot)](Session&) { return views::to_svg(kept); }};
}

void add_comparison_exports(Session& session, std::vector<Exportable>& all) {
    all.push_back({export_words(session, "compare.tab.chart"), "chart", [](Session& own) {
                       return views::to_svg(
                           views::plot_of(*own.comparison()->report(), own.arrangement().language));
                   }});
    const auto lanes = as_length(session.comparison()->lanes().size());
    all.push_back(drawn(export_words(session, "compare.tab.lanes"), "lanes", [=](auto artist) {
        return artist.comparison(draw_lanes, {1100, 60 + 115 * lanes});
    }));
    all.push_back(drawn(export_words(session, "compare.tab.headers"), "headers", [=](auto artist) {
        return artist.comparison(draw_headers, {1100, 80 + 90 * lanes});
    }));
}

void add_lesson_exports(Session& session, Walkthrough& walk, std::vector<Exportable>& all) {
    const Language language = session.arrangement().language;
    const auto add_ladder = [&](std::string_view id, std::string name, auto rows,
                                std::size_t most) {
        all.push_back(drawn(export_words(session, id), std::move(name),
                            [rows, most](auto artist) { return artist.ladder(rows, most, 560); }));
    };
    if (const auto whole = walk.ladder_rows(language); !whole.empty()) {
        const auto own = rows_of_step(walk, language);
        add_ladder("export.ladder", "ladder", own, most_rows_on_a_page);
        if (std::min(own.size(), most_rows_on_a_page) < whole.size()) {
            add_ladder("export.whole-ladder", "whole-ladder", whole, most_exported_rows);
        }
    }
    if (walk.trace().backend == trace::BackendKind::Simulator) {
        all.push_back(drawn(export_words(session, "export.fabric"), "fabric",
                            [](auto artist) { return artist.map(1100); }));
    }
    const Workspace open = session.explorer().workspace();
    if (open == Workspace::Hosts && walk.path().columns() > 0) {
        all.push_back(drawn(export_words(session, "export.path"), "path",
                            [](auto artist) { return artist.path(640); }));
    } else if (open == Workspace::Headers) {
        all.push_back(drawn(export_words(session, "view.headers"), "headers",
                            [](auto artist) { return artist.headers(760); }));
    }
    if (auto measured = views::measured_plot(walk, language)) {
        all.push_back(
            plotted(session, export_words(session, "plot.measured"), "plot", std::move(*measured)));
    }
    if (open == Workspace::Plots) {
        const auto ports = selected_ports(session.explorer().selection(), walk.cabling());
        std::size_t number = 0;
        for (const views::Plot& plot : walk.traffic_plots(ports, language).plots) {
            all.push_back(plotted(session, plot.y.label, fmt::format("traffic{}", ++number), plot));
        }
    }
}

/// As "rdma-write-14-". A saved run may call its lesson anything.
std::string file_name_start(Session& session) {
    if (const Comparison* comparison = session.comparison()) {
        return fmt::format("compare-{}-", to_text(comparison->experiment()));
    }
    std::string name = session.lesson().name;
    std::ranges::replace_if(
        name, [](unsigned char byte) { return byte < 0x80 && std::isalnum(byte) == 0; }, '-');
    name.erase(0, name.find_first_not_of('-'));
    const Walkthrough* walk = session.walkthrough();
    return fmt::format("{}-{}-", name.empty() ? "run" : name,
                       walk != nullptr ? walk->player().stop().step + 1 : 1);
}

std::filesystem::path export_folder(const Exporting& exporting) {
    const std::string& typed = exporting.folder;
    std::error_code gone;
    return typed.empty() ? std::filesystem::current_path(gone)
                         : std::filesystem::absolute(expand_home(typed), gone);
}

/// Under a name that nothing has yet.
void save_export(Session& session, const std::string& name, std::string_view contents) {
    Exporting& exporting = session.arrangement().exporting;
    const std::filesystem::path wanted =
        (export_folder(exporting) / (file_name_start(session) + name)).lexically_normal();
    std::filesystem::path path = wanted;
    std::error_code unreadable;
    for (int copy = 2; exists(symlink_status(path, unreadable)); ++copy) {
        path.replace_filename(
            fmt::format("{}-{}{}", wanted.stem().string(), copy, wanted.extension().string()));
    }
    try {
        OutputFile file(path);
        file.stream() << contents;
        file.commit();
        exporting.outcome = {true, path.string()};
    } catch (const InputError& error) {
        exporting.outcome = {false, error.what()};
    }
}

void export_choice(Session& session, std::size_t choice) {
    const std::vector<Exportable> all = exportables(session);
    if (choice < all.size() && all[choice].svg) {
        save_export(session, all[choice].name + ".svg", all[choice].svg(session));
    } else if (choice < all.size()) {
        session.arrangement().exporting.wants_screen = true;
    }
}

void draw_export_folder(Frame& frame, Rect& page) {
    Canvas& canvas = frame.canvas;
    const Arrangement& arrangement = frame.session.arrangement();
    Rect row = page.cut_top(26, 6);
    row.cut_left(canvas.text(row, frame.say("export.folder"), {Face::Label}), 8);
    key_cap(canvas, row.cut_left(17, 8), binding_of(Command::Edit).cap, colour::ink);
    canvas.outline(row, colour::wire, 5);
    if (const auto typed =
            canvas.field("export folder", row, export_folder(arrangement.exporting).string(),
                         arrangement.focus_field)) {
        frame.later([typed](Session& session) {
            session.arrangement().exporting = {.folder = std::string(trim(*typed))};
        });
    }
}

void draw_export_choices(Frame& frame, Rect& page) {
    Canvas& canvas = frame.canvas;
    const std::vector<Exportable> all = exportables(frame.session);
    for (std::size_t choice = 0; choice < all.size(); ++choice) {
        Rect row = page.cut_top(27);
        if (list_row(canvas, row)) {
            frame.later([choice](Session& session) { export_choice(session, choice); });
        }
        key_cap(canvas, row.cut_left(17, 10), std::to_string(choice + 1), colour::ink);
        canvas.text(row.cut_right(40), all[choice].svg ? "SVG" : "PNG",
                    {Face::Label, colour::faint_ink, Align::Right});
        canvas.text(row, all[choice].label, {});
    }
    page.cut_top(10);
}

} // namespace

std::vector<Exportable> exportables(Session& session) {
    std::vector<Exportable> all{{export_words(session, "export.screen")}};
    if (const Comparison* comparison = session.comparison()) {
        if (comparison->report() != nullptr) {
            add_comparison_exports(session, all);
        }
    } else if (Walkthrough* walk = session.walkthrough()) {
        add_lesson_exports(session, *walk, all);
    }
    return all;
}

void draw_export_menu(Frame& frame, Rect screen) {
    const Exporting& exporting = frame.session.arrangement().exporting;
    if (exporting.wants_screen) {
        return;
    }
    const float height = 190 + 27 * as_length(exportables(frame.session).size());
    Rect page = dialog(frame, screen, {620, height}, "export").inset(dialog_margin, 0);
    draw_export_choices(frame, page);
    draw_export_folder(frame, page);
    if (const auto& told = exporting.outcome) {
        notice(frame.canvas, page, told->saved ? Tone::Good : Tone::Bad,
               frame.say(told->saved ? "export.saved" : "export.failed"),
               views::translated(told->words, frame.language));
    } else {
        paragraph(frame.canvas, page, frame.say("export.about"), faint_pen);
    }
}

bool press_in_export_menu(Key key, Session& session) {
    if (key >= Key{'1'} && key <= Key{'9'}) {
        export_choice(session, number_of(key) - U'1');
        return true;
    }
    if (key == binding_of(Command::Edit).key) {
        perform(Command::Edit, session);
        return true;
    }
    return false;
}

void save_screen(Session& session, std::string_view png) {
    session.arrangement().exporting.wants_screen = false;
    save_export(session, "screen.png", png);
}

} // namespace rdmalab::gui
