#include "views/panels/packets/header_view.hpp"

#include "views/catalogue.hpp"

namespace rdmalab::views {
namespace {

const trace::PacketSent* fullest_packet(const trace::Trace& trace) {
    const trace::PacketSent* fullest = nullptr;
    for (const trace::Event& event : trace.events) {
        const auto* packet = event.as<trace::PacketSent>();
        if (packet != nullptr && !packet->management && packet->dest_qp != Qpn{1} &&
            packet->payload > (fullest != nullptr ? fullest->payload : 0)) {
            fullest = packet;
        }
    }
    return fullest;
}

} // namespace

HeaderView view_headers(const lessons::LessonRun& run, std::size_t scenario, Language language) {
    HeaderView view;
    std::vector<const trace::PacketSent*> packets;
    for (std::size_t at = 0; at <= scenario; ++at) {
        if (const auto* packet = fullest_packet(run.scenarios.at(at).trace)) {
            packets.push_back(packet);
            view.columns.push_back({run.lesson.scenarios[at].title.in(language),
                                    size_of(parts_of(*packet, language)), packet->payload});
        }
    }
    view.layers = align(packets, language);
    return view;
}

std::string describe_total(const HeaderColumn& column, Language language) {
    return text("view.headers.total", language,
                {{"size", column.size},
                 {"share", fmt::format("{:.1f}%", 100.0 * column.payload / column.size)}});
}

} // namespace rdmalab::views
