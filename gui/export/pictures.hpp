#pragma once

// The window's own panels, drawn at the cursor as SVG pictures that are as high as they need to be.

#include "gui/export/svg_canvas.hpp"
#include "gui/panels/panels.hpp"
#include "views/drawing/plot.hpp"

namespace rdmalab::gui {

inline constexpr std::string_view picture_fonts =
    "Inter, Helvetica, Arial, 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif";

struct Picture {
    Point size{};
    std::string elements{};
};

/// A file of its own, on white and with a line of small print.
std::string svg_file(const Picture& picture, std::string_view caption);

/// The ladder's rows of this step, and those before it that it carries on from.
std::span<const views::LadderRow> rows_of_step(views::Walkthrough& walk, Language language);

/// It leaves the session as it was. All but `comparison` need a walkthrough.
class Illustrator {
public:
    explicit Illustrator(Session& session, ColourClasses* classes = nullptr)
        : session_(session), classes_(classes) {}

    /// Of more than `most` rows it keeps the first, the last and the first trouble, and says so.
    Picture ladder(std::span<const views::LadderRow> rows, std::size_t most, float width);
    /// The whole fabric, marked as the open tab marks it, with a legend.
    Picture map(float widest);
    Picture path(float width);
    Picture host(HostId id, float width);
    Picture headers(float width);
    Picture plot(const views::Plot& shown, Point size);
    /// The open tab of a comparison.
    Picture comparison(void (*draw)(Frame&, const Comparison&, Rect), Point size);

private:
    /// `draw` cuts what it needs off the top of the page.
    Picture picture(float width, const std::function<void(Frame&, Rect&)>& draw);
    views::Walkthrough& walk() { return *session_.walkthrough(); }

    Session& session_;
    ColourClasses* classes_;
};

} // namespace rdmalab::gui
