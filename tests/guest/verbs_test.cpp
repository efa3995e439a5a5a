#include "core/trace/state.hpp"
#include "tests/guest/harness.hpp"

#include <algorithm>

namespace rdmalab::test {
namespace {

GuestRun run_verbs_case(const std::string& name, const GuestOptions& options = {}) {
    return run_guests("pair", {{"h0", guest_program("verbs_cases") + " " + name}}, options);
}

void check_verbs_case(const std::string& name, const std::string& output,
                      const std::string& complaints) {
    const GuestRun run = run_verbs_case(name);
    INFO(run.story());
    CHECK(run.status(0) == 0);
    CHECK(run.out(0) == output);
    CHECK(join(run.complaints(), " ") == complaints);
}

/// A server on h0 and its client on h1, which must both succeed and give no cause for complaint.
GuestRun run_verbs_pair(const std::string& fabric, const std::string& server,
                        const std::string& client) {
    GuestRun run = run_guests(fabric, {{"h0", server}, {"h1", client}});
    INFO(fabric, run.story());
    CHECK(run.passed);
    // Its QPs go while some of the peer's messages are still under way.
    CHECK((run.complaints().empty() || server.starts_with("ibv_srq")));
    return run;
}

bool has_text(const std::string& text, std::string_view part) {
    return text.find(part) != std::string::npos;
}

} // namespace

TEST_CASE("a send queue's slots are freed by polling, and only so" *
          doctest::test_suite("representative")) {
    check_verbs_case("slots", "5, then 3\n", "sq-full sq-full-unsignaled");
}

TEST_CASE("what a provider refuses has an adapter's errno, and a finding") {
    check_verbs_case(
        "refusals",
        "entries: ENOMEM\ninline: ENOMEM\nreceives: ENOMEM\naccepted: 5\nmtu: EINVAL\npd: EBUSY\n",
        "too-many-sges inline-too-long rq-full bad-value in-use");
}

TEST_CASE("an inline request may have no more entries than another") {
    check_verbs_case("inline_entries", "two: ENOMEM\ngarbage: ENOMEM\none: ok\nsuccess: hello\n",
                     "too-many-sges too-many-sges");
}

TEST_CASE("an extended QP posts all of a batch or none") {
    check_verbs_case("batch", "batch: ENOMEM\n[]\nbatch: ok\n[hello]\n", "sq-full-unsignaled");
}

TEST_CASE("verbs that are looked up with dlsym work too") {
    check_verbs_case("looked_up", "success: hello\n", "");
}

TEST_CASE("memory must be mapped with the rights that its region needs") {
    check_verbs_case(
        "bad_memory",
        "read-only, to be read: ok\nread-only, to be written: EFAULT\nwith a hole: EFAULT\n",
        "region-protected memory-gone");
}

TEST_CASE("a program's own RLIMIT_MEMLOCK bounds its regions") {
    check_verbs_case("locked", "within: ok\nbeyond: ENOMEM\n", "locked-memory");
}

TEST_CASE("a region keeps its old pages when its addresses are mapped anew") {
    check_verbs_case("unmapped", "success: []\nsuccess: [hello]\n", "region-unmapped");
}

TEST_CASE("a region can have addresses of its own, and be registered again") {
    check_verbs_case("moved_regions", "success: hello\nrereg: ok\nremote access error\n",
                     "access-denied remote-error");
}

TEST_CASE("a type 1 window serves every QP, until it is bound to nothing") {
    check_verbs_case("window", "success, success\nsuccess, remote access error\n",
                     "wrong-key remote-error");
}

TEST_CASE("a CQ keeps its completions when it is resized") {
    check_verbs_case("resized", "to 1: EINVAL\nto 100: ok\n3 of 127\n", "cq-too-full-to-shrink");
}

TEST_CASE("what is unsupported says so, whether the kernel or the provider refuses it") {
    check_verbs_case("unsupported", "on demand: EOPNOTSUPP\ndevice memory: EOPNOTSUPP\n",
                     "verb-unsupported verb-unsupported");
}

TEST_CASE("a program that takes the adapter for mlx5's is told of no feature of that provider") {
    check_verbs_case("vendor_query", "query: ok\nnothing optional\n", "");
}

TEST_CASE("after fork, a QP is still the parent's alone") {
    check_verbs_case("forked", "child: EINVAL\nsuccess: hello\n", "queue-of-parent");
}

TEST_CASE("a process that is killed loses its QPs, and its peer runs out of retries") {
    const GuestRun run = run_verbs_case("killed");
    INFO(run.story());
    // The first WRITE went to the same address in the other process.
    CHECK(run.out(0) == "success: []\ntransport retry counter exceeded\n");
    CHECK(run.finding("retry-exceeded") != nullptr);
}

TEST_CASE("a trace has a program's calls, objects and payloads, with each process's memory apart") {
    const GuestRun run = run_verbs_case("killed", {.simulation = {.recording = {.events = true}}});
    const auto& events = run.trace.events;
    const auto polled = std::ranges::find_if(events, [](const trace::Event& event) {
        return event.as<trace::CompletionPolled>() != nullptr;
    });
    REQUIRE(polled != events.end());
    trace::History history(run.trace);
    const trace::HostState& host =
        history.at(static_cast<std::size_t>(polled - events.begin())).hosts.begin()->second;
    CHECK(host.queue_pairs.size() == 6);
    // The parent's source and target, and then the child's.
    std::string first_letters;
    for (const trace::RegionState& region : host.regions) {
        first_letters += region.bytes->at(0) == std::byte{'h'} ? 'h' : '-';
    }
    CHECK(first_letters == "h-hh");
    CHECK(history.at(events.size()).hosts.begin()->second.queue_pairs.empty());
    CHECK(run.finding("left-to-the-kernel") != nullptr);
}

TEST_CASE("a CQ cannot be destroyed under a thread that polls it") {
    check_verbs_case("racing", "while polled: EBUSY\nafterwards: ok\n", "destroyed-in-use");
}

TEST_CASE("random commands do the simulator no harm") {
    const GuestRun run = run_verbs_case("noise");
    CHECK(run.out(0) == "survived\n");
}

TEST_CASE("ibv_devices and ibv_devinfo describe the simulated adapter") {
    if (!have_programs({"ibv_devices", "ibv_devinfo"})) {
        return;
    }
    const std::map<std::string, std::vector<std::string>> expected{
        {"pair:rate=fdr", {"PORT_ACTIVE", "InfiniBand", "4X", "14.0 Gbps", "4099", "4096 (5)"}},
        {"pair:tech=roce", {"PORT_ACTIVE", "Ethernet", "4119", "1024 (3)", "::ffff:", "RoCE v2"}}};
    for (const auto& [fabric, parts] : expected) {
        const GuestRun run = run_verbs_pair(fabric, "ibv_devices", "ibv_devinfo -v");
        INFO(run.story());
        CHECK(has_text(run.out(0), "sim0"));
        for (const std::string& part : parts) {
            CHECK(has_text(run.out(1), part));
        }
    }
}

TEST_CASE("rdma-core's ping-pongs run") {
    if (!have_programs({"ibv_rc_pingpong"})) {
        return;
    }
    for (const std::string tech : {"ib", "roce"}) {
        for (const std::string kind :
             {"rc_pingpong", "rc_pingpong -e", "rc_pingpong -N", "uc_pingpong", "uc_pingpong -e",
              "ud_pingpong", "ud_pingpong -e", "srq_pingpong", "srq_pingpong -e"}) {
            const std::string command =
                fmt::format("ibv_{} -c -n 40 -r 20{}", kind, tech == "ib" ? "" : " -g 3");
            const GuestRun run = run_verbs_pair("pair:tech=" + tech, command, command + " h0");
            INFO(run.story());
            CHECK(has_text(run.out(1), "40 iters in"));
            CHECK_FALSE(has_text(run.out(0), "invalid data"));
        }
    }
}

} // namespace rdmalab::test
