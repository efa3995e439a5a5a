// Text that wraps, and the terms of the glossary in it.

#include "gui/drawing/widgets.hpp"
#include "views/text/markdown.hpp"

#include <set>
#include <utility>

namespace rdmalab::gui {
namespace {

using views::Span;
using SeenTerms = std::set<const views::Term*>;

constexpr float list_indent = 16;

Face face_of(views::SpanStyle style, Face plain) {
    if (style.code) {
        return Face::Code;
    }
    if (style.strong) {
        return Face::Strong;
    }
    return style.emphasis ? Face::Italic : plain;
}

/// The terms are sought in the whole paragraph, since a line may break inside one.
class TermMarker {
public:
    /// Without `seen`, nothing is underlined.
    TermMarker(Canvas& canvas, const std::vector<Span>& spans, SeenTerms* seen) : canvas_(canvas) {
        for (const Span& span : spans) {
            whole_ += span.text;
        }
        for (const views::TermUse& use : views::find_terms(whole_)) {
            uses_.emplace_back(use, seen != nullptr && seen->insert(use.term).second);
        }
    }

    /// For each piece of the paragraph in turn.
    void mark(Rect row, std::string_view piece, Face face) {
        const std::size_t begin = std::min(whole_.find(piece, done_), whole_.size());
        done_ = begin + piece.size();
        const auto x_of = [&](std::size_t at) {
            return row.x + canvas_.width_of(piece.substr(0, std::max(at, begin) - begin), face);
        };
        for (const auto& [use, is_first] : uses_) {
            if (use.end <= begin || use.begin >= done_ || !(is_first || canvas_.hovered(row))) {
                continue;
            }
            const float left = x_of(use.begin);
            const Rect box{left, row.y, x_of(use.end) - left, row.height - 1};
            canvas_.term(box, *use.term);
            for (Rect dots = Rect(box).cut_bottom(1); is_first && dots.width > 1;) {
                canvas_.fill(dots.cut_left(1.5F, 1.5F), colour::wire);
            }
        }
    }

private:
    Canvas& canvas_;
    std::string whole_;
    std::size_t done_ = 0;
    std::vector<std::pair<views::TermUse, bool>> uses_;
};

void draw_spans(Canvas& canvas, Rect& page, const std::vector<Span>& spans, Pen pen,
                SeenTerms* seen = nullptr) {
    const auto lines =
        views::break_lines(spans, page.width, [&](std::string_view text, views::SpanStyle style) {
            return canvas.width_of(text, face_of(style, pen.face));
        });
    const Rect all{page.x, page.y, page.width, line_height(pen.face) * as_length(lines.size())};
    std::optional<TermMarker> terms;
    if (pen.align == Align::Left && all.y > far_above_the_screen / 2 &&
        (seen != nullptr || canvas.hovered(all))) {
        terms.emplace(canvas, spans, seen);
    }
    for (const views::Line& line : lines) {
        Rect row = page.cut_top(line_height(pen.face));
        row.width += 1;
        for (const Span& span : line) {
            const Colour ink = span.style.code ? strong(Tone::Accent) : pen.colour;
            const Face face = face_of(span.style, pen.face);
            if (terms) {
                terms->mark(row, span.text, face);
            }
            row.cut_left(canvas.text(row, span.text, {face, ink, pen.align}));
        }
    }
}

} // namespace

void paragraph(Canvas& canvas, Rect& page, std::string_view text, Pen pen) {
    if (!text.empty()) {
        draw_spans(canvas, page, {{std::string(text)}}, pen);
    }
}

void prose(Canvas& canvas, Rect& page, std::string_view text) {
    SeenTerms seen;
    draw_spans(canvas, page, {{std::string(text)}}, {}, &seen);
}

void markdown(Canvas& canvas, Rect& page, std::string_view source, Colour ink) {
    SeenTerms seen;
    float gap = 0;
    for (const views::Block& block : views::parse_markdown(source)) {
        page.cut_top(std::exchange(gap, block_gap));
        const float indent = list_indent * as_length(block.depth);
        Rect inner = page;
        inner.cut_left(indent);
        canvas.text({page.x, page.y, indent - 3, line_height(Face::Body)}, block.marker,
                    {Face::Body, colour::faint_ink, Align::Centre});
        draw_spans(canvas, inner, block.spans,
                   {block.kind == views::BlockKind::Heading ? Face::Strong : Face::Body, ink},
                   ink == colour::ink ? &seen : nullptr);
        page.cut_top(inner.y - page.y);
    }
}

} // namespace rdmalab::gui
