#include "views/story/packet_kinds.hpp"

#include <array>

namespace rdmalab::views {

std::string_view packet_message(const trace::PacketSent& packet) {
    // The first entry that starts its label applies.
    using Entry = std::pair<std::string_view, std::string_view>;
    constexpr auto by_label =
        std::to_array<Entry>({{"WRITE First", "event.packet.write-start"},
                              {"WRITE Only", "event.packet.write-start"},
                              {"SEND First", "event.packet.send-start"},
                              {"SEND Only", "event.packet.send-start"},
                              {"WRITE", "event.packet.continuation"},
                              {"SEND", "event.packet.continuation"},
                              {"READ Request", "event.packet.read-request"},
                              {"READ Response", "event.packet.read-response"},
                              {"CmpSwap", "event.packet.atomic"},
                              {"FetchAdd", "event.packet.atomic"},
                              {"Atomic ACK", "event.packet.atomic-ack"},
                              {"ACK", "event.packet.ack"},
                              {"RNR NAK", "event.packet.rnr-nak"},
                              {"NAK (PSN", "event.packet.sequence-nak"},
                              {"NAK", "event.packet.nak"},
                              {"CM REQ", "event.packet.cm-req"},
                              {"CM REP", "event.packet.cm-rep"},
                              {"CM RTU", "event.packet.cm-rtu"},
                              {"CM REJ", "event.packet.cm-rej"},
                              {"CM DRE", "event.packet.cm-disconnect"},
                              {"SubnAdm", "event.packet.administration"},
                              {"SubnTrapRepress", "event.packet.trap-repress"},
                              {"SubnTrap", "event.packet.trap"},
                              {"SubnGetResp", "event.packet.smp-answer"},
                              {"Subn", "event.packet.smp"},
                              {"Perf", "event.packet.performance"},
                              {"Vendor", "event.packet.ping"},
                              {"TCP SYN-ACK", "event.frame.syn-ack"},
                              {"TCP SYN", "event.frame.syn"},
                              {"TCP data", "event.frame.data"},
                              {"TCP ACK", "event.frame.ack"},
                              {"TCP FIN", "event.frame.fin"},
                              {"TCP RST", "event.frame.rst"},
                              {"UDP", "event.frame.udp"},
                              {"IP fragment", "event.frame.fragment"},
                              {"ARP request", "event.frame.arp-request"},
                              {"ARP reply", "event.frame.arp-reply"},
                              {"ICMP echo request", "event.frame.ping"},
                              {"ICMP echo reply", "event.frame.pong"},
                              {"ICMP", "event.frame.icmp-error"},
                              {"PFC pause", "event.frame.pause"},
                              {"PFC resume", "event.frame.resume"},
                              {"CNP", "event.frame.cnp"}});
    for (const auto& [start, message] : by_label) {
        if (packet.label.starts_with(start)) {
            return message;
        }
    }
    return "event.packet.other";
}

bool is_preliminary(const trace::PacketSent& packet) {
    return packet.management || packet.label.starts_with("ARP");
}

bool is_refusal(const trace::PacketSent& packet) {
    const std::string& label = packet.label;
    return label.find("NAK") != std::string::npos || label.starts_with("TCP RST") ||
           (label.starts_with("ICMP") && !label.starts_with("ICMP echo"));
}

} // namespace rdmalab::views
