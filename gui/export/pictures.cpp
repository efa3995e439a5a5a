#include "gui/export/pictures.hpp"

#include "gui/fabric/map_style.hpp"
#include "views/terminal/transfer.hpp"
#include "views/text/markup.hpp"

#include <cmath>
#include <utility>

namespace rdmalab::gui {
namespace {

/// The start and the end; and what lies round the first trouble, if that is in neither.
std::vector<std::span<const views::LadderRow>>
parts_worth_showing(std::span<const views::LadderRow> rows, std::size_t most) {
    if (rows.size() <= most) {
        return {rows};
    }
    const std::size_t third = most / 3;
    const auto trouble = static_cast<std::size_t>(
        std::ranges::find(rows, true, &views::LadderRow::trouble) - rows.begin());
    if (trouble < 2 * third || trouble + third >= rows.size()) {
        return {rows.first(2 * third), rows.last(third)};
    }
    const std::size_t start = std::min(trouble - third / 4, rows.size() - 2 * third);
    return {rows.first(third), rows.subspan(start, third), rows.last(third)};
}

} // namespace

std::string svg_file(const Picture& picture, std::string_view caption) {
    constexpr float border = 8;
    const Rect page{-border, -border, picture.size.x + 2 * border,
                    picture.size.y + 2 * border + 18};
    SvgCanvas foot(nullptr);
    foot.text({0, picture.size.y + 4, picture.size.x, 16}, caption,
              {Face::Small, colour::faint_ink, Align::Right});
    return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{2}" height="{3}" )"
                       R"(viewBox="{0} {1} {2} {3}" role="img" font-family="{4}" )"
                       R"(style="font-variant-ligatures:none">)"
                       "\n<title>{5}</title>\n"
                       R"(<rect x="{0}" y="{1}" width="{2}" height="{3}" fill="#fff"/>)"
                       "\n{6}{7}</svg>\n",
                       page.x, page.y, page.width, page.height, picture_fonts,
                       views::markup_text(caption), picture.elements, foot.finish());
}

std::span<const views::LadderRow> rows_of_step(views::Walkthrough& walk, Language language) {
    constexpr std::size_t fewest = 6;
    constexpr std::size_t most_earlier = 12;
    const auto rows = walk.ladder_rows(language);
    const lessons::StepResult& step = walk.eventful_step();
    const auto transfer = views::transfer_at(
        walk.scenario_run(), static_cast<std::size_t>(&step - walk.scenario_run().steps.data()));
    const auto row_at = [&](std::size_t event) {
        return walk.row_of(id_at<trace::EventId>(event), language);
    };
    const std::size_t own = row_at(step.begin);
    const std::size_t first = std::clamp(transfer ? row_at(transfer->events.begin) : own,
                                         own - std::min(own, most_earlier), own);
    return rows.subspan(std::min(first, rows.size() - std::min(rows.size(), fewest)));
}

Picture Illustrator::picture(float width, const std::function<void(Frame&, Rect&)>& draw) {
    SvgCanvas canvas(classes_);
    Frame frame{canvas, session_, session_.arrangement().language};
    Rect page{0, 0, width, 0};
    draw(frame, page);
    return {{page.width, std::ceil(page.y)}, canvas.finish()};
}

Picture Illustrator::ladder(std::span<const views::LadderRow> rows, std::size_t most, float width) {
    return picture(width, [&](Frame& frame, Rect& page) {
        const views::LadderRow* next = rows.data();
        for (const auto part : parts_worth_showing(rows, most)) {
            if (part.data() > next) {
                chip(frame.canvas, page.cut_top(26).inset(card_margin, 0),
                     {views::text("terminal.ladder.left-out", frame.language,
                                  {{"count", static_cast<std::size_t>(part.data() - next)}}),
                      Tone::Busy});
            }
            draw_ladder_rows(frame, walk(), page, part);
            next = part.data() + part.size();
        }
    });
}

Picture Illustrator::map(float widest) {
    // Letters keep their size, so a small fabric in a large picture would be lost on a slide.
    constexpr std::size_t few_nodes = 6;
    const float width = walk().structure().folds                          ? widest
                        : walk().trace().fabric.nodes.size() <= few_nodes ? 520.0F
                                                                          : 720.0F;
    const Point room{width, std::round(width * 0.56F)};
    views::Camera& camera = session_.explorer().camera();
    views::Camera before = std::exchange(camera, {});
    const views::Structure& structure = walk().structure();
    for (const views::Tray& tray : structure.trays) {
        if (tray.leaf && before.is_open(*tray.leaf)) {
            camera.open(*tray.leaf);
        }
    }
    Picture made = picture(room.x, [&](Frame& frame, Rect& page) {
        const auto measure = [&](std::string_view text) {
            return frame.canvas.width_of(text, Face::Label);
        };
        const Point size = camera.look(walk().cabling(), structure, room, measure).size;
        const views::MapMarks marks = views::mark_map(walk(), session_.explorer());
        page.width = std::ceil(size.x);
        draw_map(frame, walk(), marks, page.cut_top(size.y));
        frame.canvas.fill(page.cut_top(1, 4), colour::rule);
        Rect foot = page.inset(card_margin, 0);
        draw_legend(frame, marks, foot);
        page.cut_top(foot.y - page.y + 4);
    });
    camera = std::move(before);
    return made;
}

Picture Illustrator::path(float width) {
    return picture(width, [&](Frame& frame, Rect& page) {
        const views::PathMap& nodes = walk().path();
        const bool has_remark = nodes.hidden_adapters() + nodes.hidden_switches() > 0;
        const float height = std::max(80.0F, 20 + 34 * as_length(nodes.rows()));
        draw_path_nodes(frame, walk(), page.cut_top(height + (has_remark ? 18.0F : 0.0F)));
    });
}

Picture Illustrator::host(HostId id, float width) {
    // The panel says more or less as it has room, so its height is found by trying.
    constexpr int tries = 3;
    float height = 600;
    for (int attempt = 0; attempt < tries; ++attempt) {
        SvgCanvas trial(nullptr);
        Frame frame{trial, session_, session_.arrangement().language};
        draw_host(frame, walk(), {0, 0, width, height}, id, false);
        if (trial.overflow() <= 0 && attempt > 0) {
            break;
        }
        height += std::ceil(trial.overflow()) + 12;
    }
    return picture(width, [&](Frame& frame, Rect& page) {
        draw_host(frame, walk(), page.cut_top(height), id, false);
    });
}

Picture Illustrator::headers(float width) {
    return picture(width, [&](Frame& frame, Rect& page) {
        Rect inner = page.inset(card_margin, 0);
        draw_aligned_headers(frame, walk(), inner);
        page.cut_top(inner.y + 4);
    });
}

Picture Illustrator::plot(const views::Plot& shown, Point size) {
    return picture(size.x, [&](Frame& frame, Rect& page) {
        draw_measurements(frame.canvas, shown, page.cut_top(size.y).inset(card_margin, 8));
    });
}

Picture Illustrator::comparison(void (*draw)(Frame&, const Comparison&, Rect), Point size) {
    return picture(size.x, [&](Frame& frame, Rect& page) {
        draw(frame, *session_.comparison(), page.cut_top(size.y));
    });
}

} // namespace rdmalab::gui
