// A trace file, and the views that index into whatever the reader lets through.

#include "core/trace/pcap.hpp"
#include "tests/fuzz/targets.hpp"
#include "views/calls/calls.hpp"
#include "views/findings.hpp"
#include "views/panels/conditions.hpp"
#include "views/panels/fabric/forwarding.hpp"
#include "views/panels/fabric/sweep_view.hpp"
#include "views/panels/packets/inspector.hpp"
#include "views/story/extent.hpp"

namespace rdmalab::fuzz {
namespace {

constexpr Language english = Language::English;

void tell_events(const views::TraceIndex& index) {
    const trace::Trace& run = index.trace();
    for (std::size_t at = 0; at < run.events.size(); ++at) {
        const auto id = id_at<trace::EventId>(at);
        narrate(index, id, english);
        call_code(index, id);
        if (const auto* packet = run[id].as<trace::PacketSent>()) {
            views::inspect(*packet, english);
        }
    }
    for (std::size_t at = 0; at < run.findings.size(); ++at) {
        views::account_of(run, id_at<trace::FindingId>(at), english);
    }
    views::describe_extent(run, english);
}

void show_moment(views::Walkthrough& walk) {
    for (const HostId host : walk.hosts()) {
        describe_host(walk.moment(host, english), host);
    }
    const views::FabricState state = walk.fabric();
    const auto& nodes = walk.trace().fabric.nodes;
    for (std::size_t at = 0; at < nodes.size(); ++at) {
        if (nodes[at].is_ethernet_switch()) {
            ethernet_table(state, id_at<NodeId>(at));
        } else if (nodes[at].kind == fabric::NodeKind::Switch) {
            forwarding_table(state, id_at<NodeId>(at), 0);
        }
    }
    sweeps(state);
    walk.in_flight(8);
    walk.findings();
    walk.ladder_rows(english);
    walk.packet_in_focus(english);
    walk.traffic().loads(state, walk.busy_span());
}

bool fuzz_trace(std::string_view text) {
    if (is_too_costly(text)) {
        return false;
    }
    views::Walkthrough walk(lessons::open_run(scratch_file(text)));
    for (std::size_t at = 0; at < walk.run().scenarios.size(); ++at) {
        tell_events(walk.index(at));
        write_pcap("/dev/null", std::array{&walk.index(at).trace()});
    }
    conditions_ahead(walk);
    const std::size_t last = walk.player().stops().size() - 1;
    for (const std::size_t stop : {last, last / 3, 2 * last / 3}) {
        walk.player().go_to_stop(stop);
        walk.note_progress();
        show_moment(walk);
    }
    walk.traffic_plots({}, english);
    walk.headers(english);
    return true;
}

Inputs trace_seeds() {
    const std::filesystem::path file = scratch_file();
    save_run(file, run_lesson(lessons::parse_lesson("short", shortest_lesson(), "short"), {}));
    return {contents_of(file), contents_of(in_repository("tests/formats/v1/trace.jsonl")),
            saved(sample_runs().front())};
}

} // namespace

std::vector<Target> trace_targets() {
    return {{"trace", Target::Form::Text, fuzz_trace, trace_seeds}};
}

} // namespace rdmalab::fuzz
