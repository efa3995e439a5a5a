#include "gui/export/page_views.hpp"

#include "views/panels/fabric/fabric_words.hpp"
#include "views/panels/packets/inspector.hpp"
#include "views/text/markup.hpp"

#include <array>
#include <map>

namespace rdmalab::gui {
namespace {

using views::markup_text;

constexpr std::size_t most_page_rows = 120;
/// Of a step that is summed up by a table, a map or a plot.
constexpr std::size_t few_page_rows = 30;
constexpr std::size_t most_page_packets = 4;
constexpr std::size_t most_page_hosts = 3;

std::string_view class_of_tone(Tone tone) {
    constexpr auto classes = std::to_array<std::string_view>(
        {"plain", "faint", "accent", "busy", "good", "bad", "control"});
    return classes.at(number_of(tone));
}

/// 1 for a packet that the prose names, as WRITE First; 2 if it says only WRITE; otherwise 3.
int rank_in(std::string_view prose, std::string_view label) {
    if (prose.find(label) != std::string_view::npos) {
        return 1;
    }
    return prose.find(label.substr(0, label.find_first_of(" ("))) != std::string_view::npos ? 2 : 3;
}

std::string header_html(const views::InspectedHeader& header, bool open) {
    std::string html = fmt::format(
        R"(<details class="header {}"{}><summary><b>{}</b> {} B <span>{}</span></summary><p>{}</p>)",
        class_of_tone(header.tone), open ? " open" : "", markup_text(header.name), header.size,
        markup_text(header.layer), markup_text(header.explanation));
    for (const views::InspectedField& field : header.fields) {
        html += fmt::format("<div><samp>{}</samp><p><b>{}</b> <code{}>{}</code><br>{}</div>",
                            markup_text(join(field.bytes, " ")), markup_text(field.name),
                            field.wrong ? R"( class="bad")" : "", markup_text(field.value),
                            markup_text(field.explanation));
    }
    return html + "</details>\n";
}

} // namespace

std::string PageViews::say(std::string_view id, const views::Details& details) {
    return views::text("gui." + std::string(id), language(), details);
}

std::string PageViews::figure(const std::string& title, const Picture& picture, bool framed) {
    const auto [entry, is_new] = drawn_.try_emplace(picture.elements, drawn_.size());
    return fmt::format(R"(<figure{} style="--w:{}">{}<svg viewBox="0 0 {} {}">{}</svg></figure>)"
                       "\n",
                       framed ? R"( class="card")" : "", picture.size.x,
                       title.empty() ? "" : "<figcaption>" + markup_text(title) + "</figcaption>",
                       picture.size.x, picture.size.y,
                       is_new
                           ? fmt::format(R"(<g id="p{}">{}</g>)", entry->second, picture.elements)
                           : fmt::format(R"(<use href="#p{}"/>)", entry->second));
}

std::string PageViews::hosts() {
    std::vector<HostId> shown = walk().hosts();
    const std::size_t all = shown.size();
    if (all > most_page_hosts) {
        shown = {shown[0], walk().busy_peer()};
    }
    std::string html = walk().path().columns() > 0 ? figure("", artist_.path(520)) : "";
    html += R"(<div class="hosts">)";
    for (const HostId host : shown) {
        html += figure("", artist_.host(host, 260), false);
    }
    html += "</div>";
    if (all > shown.size()) {
        html += R"(<p class="note">)" +
                markup_text(views::text("terminal.ladder.more-hosts", language(),
                                        {{"count", all - shown.size()}})) +
                "</p>";
    }
    return html;
}

std::string PageViews::plots() {
    if (const auto measured = views::measured_plot(walk(), language())) {
        return figure(say("plot.measured"), artist_.plot(*measured, {700, 400}));
    }
    std::string html;
    for (const views::Plot& plot : walk().traffic_plots({}, language()).plots) {
        html += figure("", artist_.plot(plot, {700, 220}));
    }
    return html;
}

std::string PageViews::stage() {
    const views::Workspace open = session_.explorer().workspace();
    const std::string title = say(views::term_for(walk().fabric(), "view." + to_text(open)));
    switch (open) {
    case views::Workspace::Hosts: return hosts();
    case views::Workspace::Plots: return plots();
    case views::Workspace::Headers: return figure(title, artist_.headers(620));
    default: break;
    }
    return figure(title, artist_.map(760)) + (shows_traffic(open) ? plots() : "");
}

/// The packet that the window would show, and then the first of each kind, the most telling first.
std::string PageViews::packets(std::span<const views::LadderRow> rows) {
    std::vector<PacketId> shown;
    const auto consider = [&](PacketId id) {
        if (shown.size() < most_page_packets && std::ranges::none_of(shown, [&](PacketId other) {
                return walk().sent(other).label == walk().sent(id).label;
            })) {
            shown.push_back(id);
        }
    };
    const auto focus = session_.packet();
    if (focus && std::ranges::count(rows, focus, &views::LadderRow::packet) > 0) {
        consider(*focus);
    }
    const std::string& prose = walk().step().prose.in(Language::English);
    std::multimap<int, PacketId> ranked;
    for (const views::LadderRow& row : rows) {
        if (row.packet && row.event.value >= walk().eventful_step().begin) {
            ranked.emplace(row.trouble ? 0 : rank_in(prose, walk().sent(*row.packet).label),
                           *row.packet);
        }
    }
    for (const auto& entry : ranked) {
        consider(entry.second);
    }
    const std::size_t all = ranked.size();
    std::string html;
    for (const PacketId id : shown) {
        const trace::PacketSent& packet = walk().sent(id);
        const views::Inspection inspection = views::inspect(packet, language(), prose);
        html += fmt::format(
            R"(<details class="packet card"{}><summary><b class="{}">{}</b> {}</summary>)",
            id == shown.front() ? " open" : "", class_of_tone(views::tone_of(packet)),
            markup_text(packet.label),
            markup_text(say("packet.facts", {{"packet", id}, {"size", packet.size}})));
        for (std::size_t at = 0; at < inspection.headers.size(); ++at) {
            html += header_html(inspection.headers[at], at == inspection.telling);
        }
        html += inspection.cut_short
                    ? R"(<p class="note">)" + markup_text(say("packet.cut")) + "</p>"
                    : "";
        html += "</details>\n";
    }
    if (all > shown.size()) {
        html += R"(<p class="note">)" +
                markup_text(say("page.more-packets", {{"count", all - shown.size()}})) + "</p>";
    }
    return html;
}

std::string PageViews::html() {
    std::string html = R"(<div class="stage">)" + stage() + "</div>";
    const views::Workspace open = session_.explorer().workspace();
    const auto rows = rows_of_step(walk(), language());
    // As in the window, the ladder gives way to the map and the plots; but not a short one.
    const bool is_short =
        rows.size() <= few_page_rows && std::ranges::any_of(rows, [&](const views::LadderRow& row) {
            return row.packet && row.event.value >= walk().result().begin;
        });
    if (!rows.empty() && (open == views::Workspace::Hosts || is_short)) {
        const std::size_t most =
            walk().eventful_step().table.empty() ? most_page_rows : few_page_rows;
        const std::string& note = walk().ladder(language()).note;
        html += R"(<div class="side">)" + figure(say("ladder"), artist_.ladder(rows, most, 360)) +
                (note.empty() ? "" : R"(<p class="note">)" + markup_text(note) + "</p>");
        html += packets(rows) + "</div>";
    }
    return html;
}

} // namespace rdmalab::gui
