#include "views/terminal/fabric_views.hpp"

#include "core/base/typed_text.hpp"
#include "views/panels/fabric/fabric_words.hpp"
#include "views/panels/fabric/forwarding.hpp"
#include "views/panels/fabric/sweep_view.hpp"
#include "views/panels/traffic/traffic.hpp"

#include <algorithm>
#include <cmath>

namespace rdmalab::views {
namespace {

constexpr std::size_t most_listed = 20;

std::string bar_of(double share, std::size_t columns) {
    const double filled = share > 0 ? std::min(share, 1.0) * static_cast<double>(columns) : 0;
    return repeat("#", static_cast<std::size_t>(std::lround(filled)));
}

std::string as_percentage(double share) {
    return fmt::format("{:.0f}%", 100 * share);
}

std::string link_from(const Cabling& cabling, fabric::PortRef port) {
    return fmt::format("{} -> {}", cabling.name(port), cabling.name(cabling.plug(port)->peer));
}

/// Tells one view of the fabric, as it is at the end of a step.
class ViewText {
public:
    ViewText(Screen& screen, const FabricHistory& history, const lessons::StepResult& step)
        : screen_(screen), history_(history), cabling_(history.cabling()),
          before_(history, step.begin), after_(history, step.end) {}

    void changed_ports() {
        Rows rows;
        for (std::size_t index = 0; index < cabling_.fabric().nodes.size(); ++index) {
            const auto node = id_at<NodeId>(index);
            if (cabling_.is_switch(node)) {
                add_if_changed({node, 0}, rows);
                continue;
            }
            for (const Plug& plug : cabling_.plugs(node)) {
                add_if_changed({node, plug.port}, rows);
            }
        }
        list(screen_.say("view.ports"), {"view.port", "view.state", term_for(after_, "view.lid")},
             std::move(rows));
    }

    void table_of(NodeId node) {
        if (after_.is_ethernet(node)) {
            ethernet_table_of(node);
            return;
        }
        Rows rows;
        for (const ForwardingRow& entry : forwarding_table(after_, node, before_.cursor())) {
            const Plug* plug = entry.port ? cabling_.plug({node, *entry.port}) : nullptr;
            const auto destination = destination_from(after_, node, entry.lid);
            rows.push_back({to_text(entry.lid), destination ? cabling_.name(*destination) : "-",
                            entry.port ? std::to_string(*entry.port) : "-",
                            plug != nullptr ? cabling_.name(plug->peer.node) : "-"});
            if (entry.changed && entry.before) {
                rows.back().back() = screen_.say(
                    "view.changed", {{"next", rows.back().back()}, {"port", *entry.before}});
            }
        }
        list(screen_.say("view.table", {{"switch", cabling_.name(node)}}),
             {"view.lid", "view.destination", "view.exit", "view.next"}, std::move(rows));
    }

    void latest_sweeps() {
        for (const SweepView& sweep : sweeps(after_)) {
            if (sweep.latest.value < before_.cursor()) {
                continue;
            }
            Rows rows;
            for (const std::vector<NodeId>& ring : sweep.rings) {
                std::vector<std::string> names;
                for (const NodeId node :
                     std::span(ring).first(std::min(ring.size(), most_listed))) {
                    names.push_back(cabling_.name(node));
                }
                rows.push_back({std::to_string(rows.size()),
                                join(names, ", ") + (ring.size() > most_listed ? ", ..." : "")});
            }
            list(screen_.say("view.sweep", {{"manager", cabling_.name(sweep.manager)}}),
                 {"view.distance", "view.found"}, std::move(rows));
        }
    }

    void load() {
        constexpr std::size_t bar_columns = 20;
        const Traffic traffic(history_);
        Rows rows;
        for (const PortLoad& port : busy_ports(traffic)) {
            rows.push_back({link_from(cabling_, port.port), fmt::format("{:.1f}", port.gbps),
                            as_percentage(port.share), bar_of(port.share, bar_columns)});
        }
        list(screen_.say("view.load"), {"view.link", "view.gbps", "view.busy", ""},
             std::move(rows));
    }

    void credits() {
        const Traffic traffic(history_);
        const TimeSpan span = busy_time(traffic);
        Rows rows;
        for (const PortLoad& port : busy_ports(traffic)) {
            bool is_first = true;
            for (const LaneBuffers& lane : traffic.lanes(port.port, span)) {
                if (lane.now.ethernet ||
                    (lane.most_queued == 0 && lane.fewest_credits == lane.now.capacity)) {
                    continue;
                }
                rows.push_back({is_first ? link_from(cabling_, port.port) : "",
                                is_first ? as_percentage(port.share) : "",
                                is_first ? as_percentage(port.stalled) : "",
                                std::to_string(lane.now.lane),
                                std::to_string(lane.now.queued / 1024),
                                fmt::format("{}/{}", lane.now.credits, lane.now.capacity)});
                is_first = false;
            }
        }
        list(screen_.say("view.credits"),
             {"view.link", "view.busy", "view.stalled", "view.lane", "view.queued", "view.free"},
             std::move(rows));
    }

    void pauses() {
        const Traffic traffic(history_);
        const TimeSpan span = busy_time(traffic);
        Rows rows;
        for (const PortLoad& port : busy_ports(traffic)) {
            const auto lanes = traffic.lanes(port.port, span);
            const auto longest = std::ranges::max_element(lanes, {}, &LaneBuffers::most_queued);
            if (longest != lanes.end() && longest->now.ethernet) {
                rows.push_back({link_from(cabling_, port.port), as_percentage(port.share),
                                as_percentage(port.stalled), std::to_string(longest->now.lane),
                                std::to_string(longest->most_queued / 1024),
                                std::to_string(longest->now.queued / 1024)});
            }
        }
        list(
            screen_.say("view.pauses"),
            {"view.link", "view.busy", "view.paused", "view.priority", "view.longest", "view.last"},
            std::move(rows));
    }

private:
    void ethernet_table_of(NodeId node) {
        Rows rows;
        for (const EthernetRow& entry : ethernet_table(after_, node)) {
            rows.push_back({entry.address, entry.owner ? cabling_.name(*entry.owner) : "-",
                            ports_text(entry.ports)});
        }
        list(screen_.say("view.table", {{"switch", cabling_.name(node)}}),
             {"gui.forwarding.address", "view.destination", "view.exit"}, std::move(rows));
    }

    void add_if_changed(fabric::PortRef port, Rows& rows) const {
        const trace::PortChanged was = before_.port(port);
        const trace::PortChanged is = after_.port(port);
        // A switch's own port has a state too, which says nothing of its links.
        const bool has_link = port.port != 0;
        if (was.lid != is.lid || (has_link && was.state != is.state)) {
            const fabric::Interface* own = after_.ethernet_interface(port);
            rows.push_back({cabling_.name(port), has_link ? to_text(is.state) : "-",
                            own != nullptr ? to_text(own->address) : to_text(is.lid)});
        }
    }

    TimeSpan busy_time(const Traffic& traffic) const {
        return traffic.busy_part({before_.time(), after_.time()});
    }

    /// Without those that carry only ACKs, and in the order of the ports.
    std::vector<PortLoad> busy_ports(const Traffic& traffic) const {
        constexpr double least_share = 0.02;
        std::vector<PortLoad> ports = traffic.loads(after_, busy_time(traffic));
        std::erase_if(ports,
                      [](const PortLoad& port) { return port.share + port.stalled < least_share; });
        // Of more than can be listed, the fullest stay first.
        if (ports.size() <= most_listed) {
            std::ranges::sort(ports, {}, &PortLoad::port);
        }
        return ports;
    }

    /// `headings` are the ids of messages.
    void list(const std::string& title, std::vector<std::string> headings, Rows rows) {
        if (rows.empty()) {
            return;
        }
        const std::size_t left_out = rows.size() - std::min(rows.size(), most_listed);
        rows.resize(rows.size() - left_out);
        for (std::string& heading : headings) {
            heading = screen_.say(heading);
        }
        rows.insert(rows.begin(), std::move(headings));
        screen_.gap();
        screen_.paragraph({title, Ink::Faint}, {{"  "}});
        screen_.table(rows);
        if (left_out > 0) {
            screen_.paragraph({screen_.say("view.more", {{"count", left_out}}), Ink::Faint},
                              {{"  "}});
        }
        screen_.gap();
    }

    Screen& screen_;
    const FabricHistory& history_;
    const Cabling& cabling_;
    FabricState before_;
    FabricState after_;
};

std::vector<NodeId> switches_of(const Cabling& cabling) {
    std::vector<NodeId> switches;
    for (std::size_t index = 0; index < cabling.fabric().nodes.size(); ++index) {
        if (cabling.is_switch(id_at<NodeId>(index))) {
            switches.push_back(id_at<NodeId>(index));
        }
    }
    return switches;
}

/// The one of that name, or else the first.
std::optional<NodeId> switch_for(const Cabling& cabling, const lessons::View& view) {
    const std::vector<NodeId> switches = switches_of(cabling);
    const auto named = std::ranges::find_if(
        switches, [&](NodeId node) { return equal_ignoring_case(cabling.name(node), view.node); });
    if (switches.empty()) {
        return std::nullopt;
    }
    return named != switches.end() ? *named : switches.front();
}

} // namespace

void show_cabling(Screen& screen, const Cabling& cabling) {
    const std::vector<NodeId> switches = switches_of(cabling);
    if (switches.size() > most_listed) {
        return;
    }
    for (const NodeId node : switches) {
        std::vector<std::string> plugs;
        for (const Plug& plug : cabling.plugs(node)) {
            plugs.push_back(fmt::format("[{}] {}", plug.port, cabling.name(plug.peer)));
        }
        screen.paragraph({join(plugs, ", "), Ink::Faint}, {{"  " + cabling.name(node) + "  "}});
    }
}

void show_view(Screen& screen, const FabricHistory& history, const lessons::View& view,
               const lessons::StepResult& step) {
    using enum lessons::ViewKind;
    ViewText teller(screen, history, step);
    switch (view.kind) {
    case Fabric: teller.changed_ports(); break;
    case Tables:
        if (const auto node = switch_for(history.cabling(), view)) {
            teller.table_of(*node);
        }
        break;
    case Sweep: teller.latest_sweeps(); break;
    case Credits:
        teller.credits();
        teller.pauses();
        break;
    case Load: teller.load(); break;
    case Plot:
    case Headers: break;
    }
}

void show_bars(Screen& screen, const lessons::Table& table, const lessons::Table& worded,
               const std::vector<std::string>& columns) {
    for (std::size_t column = 1; !table.empty() && column < table.front().size(); ++column) {
        if (std::ranges::count(columns, table.front()[column]) == 0) {
            continue;
        }
        const auto rows = std::span(worded).subspan(1);
        double most = 0;
        std::size_t name_columns = 0;
        for (const auto& row : rows) {
            most = std::max(most, split_number(row[column]).first);
            name_columns = std::max(name_columns, shown_width(row.front()));
        }
        screen.gap();
        screen.paragraph({worded.front()[column], Ink::Faint}, {{"  "}});
        for (const auto& row : rows) {
            const double share = most > 0 ? split_number(row[column]).first / most : 0;
            screen.line({{"  " + pad_left(row.front(), name_columns) + " |"},
                         {bar_of(share, screen.width() / 2), Ink::Code},
                         {" " + row[column]}});
        }
        screen.gap();
    }
}

} // namespace rdmalab::views
