#include "views/panels/survey.hpp"

#include "views/catalogue.hpp"

#include <algorithm>

namespace rdmalab::views {
namespace {

std::string survey_traffic(std::size_t hosts) {
    constexpr std::size_t most_flows = 8;
    std::vector<std::string> flows(std::min(hosts, most_flows));
    for (std::size_t flow = 0; flow < flows.size(); ++flow) {
        // Staggered, since routes repeat at regular strides.
        const std::size_t sender = flow * hosts / flows.size() + flow % (hosts / flows.size());
        flows[flow] = fmt::format(R"("f{}": {{"from": "h{}", "to": "h{}"}})", flow, sender,
                                  (sender + hosts / 2) % hosts);
    }
    // Long enough for a deadlock to be noticed.
    return R"({"id": "traffic", "workload": "flows", "for": "150us", "view": "load", "flows": {)" +
           join(flows, ", ") + "}}";
}

std::string survey_stream(std::size_t hosts) {
    return fmt::format(
        R"({{"id": "stream", "workload": "bench", "test": "send_bw", "transport": "tcp",
        "from": "h0", "to": "h{}", "size": "64KiB", "iterations": 20, "sample_every": "20us",
        "view": "load"}})",
        hosts - 1);
}

/// Whether RDMA cannot join all of its hosts, as IP may.
bool needs_ip(const fabric::Fabric& fabric) {
    const auto lacks_rdma = [&](const fabric::Link& link) {
        return std::ranges::any_of(std::array{link.a, link.b}, [&](fabric::PortRef port) {
            return fabric[port.node].host && fabric.tech_of(port) == fabric::Tech::Ethernet;
        });
    };
    return (fabric.has(LinkLayer::InfiniBand) && fabric.has(LinkLayer::Ethernet)) ||
           std::ranges::any_of(fabric.links, lacks_rdma);
}

std::string survey_section(const std::string& id, Language language,
                           std::string_view variant = {}) {
    return fmt::format("### {} {{#{}}}\n\n{}\n\n", text("gui.survey." + id, language), id,
                       text(fmt::format("gui.survey.{}.text{}", id, variant), language));
}

} // namespace

lessons::Lesson survey_of(const fabric::Fabric& fabric) {
    const bool has_traffic = fabric.hosts.size() > 1;
    const bool by_tcp = needs_ip(fabric);
    const auto traffic_step = by_tcp ? survey_stream : survey_traffic;
    std::map<std::string, std::string> files;
    files["lesson.json"] =
        R"({"version": 1, "scenarios": [{"id": "survey", "show_bring_up": true, "steps": [
            {"id": "up", "change": "settle", "view": "fabric"})" +
        (has_traffic ? ", " + traffic_step(fabric.hosts.size()) : "") + "]}]}";
    for (const auto& [language, code] : names(Language{})) {
        files[fmt::format("{}.md", code)] =
            fmt::format("# {0}\n\n{0}\n\n## {0} {{#survey}}\n\n", text("gui.fabric", language)) +
            survey_section("up", language, fabric.has(LinkLayer::InfiniBand) ? "" : ".ethernet") +
            (has_traffic ? survey_section(by_tcp ? "stream" : "traffic", language) : "");
    }
    const std::string name(survey_name);
    lessons::Lesson lesson = lessons::parse_lesson(name, std::move(files), name);
    // After parsing, so that the user's name for it stays text.
    lesson.title.texts = {
        {Language::English, std::filesystem::path(fabric.name).filename().string()}};
    return lesson;
}

} // namespace rdmalab::views
