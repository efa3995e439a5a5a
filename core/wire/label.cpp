#include "core/base/errors.hpp"
#include "core/base/overloaded.hpp"
#include "core/wire/frame_layouts.hpp"
#include "core/wire/packet.hpp"
#include "core/wire/sa.hpp"

#include <algorithm>

namespace rdmalab::wire {
namespace {

std::string label_of(const Aeth& aeth) {
    if (aeth.kind == Aeth::Kind::Ack) {
        return "ACK";
    }
    return aeth.kind == Aeth::Kind::RnrNak ? "RNR NAK" : "NAK (" + nak_meaning(aeth.code) + ")";
}

std::string label_of(const Tcp& tcp, bool has_data) {
    if (tcp.rst) {
        return "TCP RST";
    }
    if (tcp.syn) {
        return tcp.ack ? "TCP SYN-ACK" : "TCP SYN";
    }
    if (has_data) {
        return tcp.fin ? "TCP data, FIN" : "TCP data";
    }
    return tcp.fin ? "TCP FIN" : "TCP ACK";
}

std::string label_of(const Pause& pause) {
    for (std::size_t priority = 0; priority < priority_count; ++priority) {
        if ((pause.priorities >> priority & 1U) != 0 && pause.quanta.at(priority) > 0) {
            return "PFC pause";
        }
    }
    return "PFC resume";
}

bool is_punctuation(char c) {
    return static_cast<unsigned char>(c) < 0x80 && std::isalnum(c) == 0;
}

std::string without_punctuation(std::string_view text) {
    std::string letters = lower_case(text);
    std::erase_if(letters, is_punctuation);
    return letters;
}

/// The labels that a fault can select by `opcode`: all but those of subnet management.
std::vector<std::string> selectable_labels() {
    std::vector<std::string> labels{label_of({.kind = Aeth::Kind::RnrNak})};
    for (const OpcodeInfo& info : operations) {
        if (!info.name.empty()) {
            labels.emplace_back(info.name);
        }
    }
    for (std::uint8_t code = 0; code <= number_of(Nak::RemoteOperation); ++code) {
        labels.push_back(label_of({.kind = Aeth::Kind::Nak, .code = code}));
    }
    labels.insert(labels.end(),
                  {"CNP", "PFC pause", "PFC resume", "ARP request", "ARP reply", "IP fragment",
                   "UDP", "TCP SYN", "TCP SYN-ACK", "TCP ACK", "TCP data", "TCP FIN", "TCP RST"});
    using enum Icmp::Kind;
    for (const auto kind : {EchoRequest, EchoReply, NetUnreachable, HostUnreachable,
                            PortUnreachable, FragmentationNeeded, TimeExceeded}) {
        labels.push_back("ICMP " + icmp_meaning(number_of(kind)));
    }
    const auto add = [&](MadClass mad_class, Method method, auto attribute) {
        labels.push_back(
            label({.mad_class = mad_class, .method = method, .attribute = number_of(attribute)}));
    };
    for (const auto& message : names(CmAttribute{})) {
        add(MadClass::Communication, Method::Send, message.value);
    }
    for (const Method method : {Method::Get, Method::GetResponse}) {
        add(MadClass::Administration, method, SaAttribute::Path);
    }
    for (const Method method :
         {Method::Set, Method::GetResponse, Method::Delete, Method::DeleteResponse}) {
        add(MadClass::Administration, method, SaAttribute::Member);
    }
    for (const Method method : {Method::GetTable, Method::GetTableResponse}) {
        for (const auto& record : names(SaAttribute{})) {
            add(MadClass::Administration, method, record.value);
        }
    }
    return labels;
}

} // namespace

std::string label(const Transport& transport, ByteView payload) {
    const Opcode opcode = transport.bth.opcode;
    if (opcode == cnp_opcode) {
        return "CNP";
    }
    if (!is_defined(opcode)) {
        return fmt::format("Opcode 0x{:02x}", number_of(opcode));
    }
    if (info_of(opcode).message == Message::Acknowledge) {
        return label_of(transport.aeth);
    }
    if (carries_mad(transport) && payload.size() == mad_size) {
        Cursor at = Cursor::reading(payload);
        MadHeader header;
        describe(at, header);
        return label(header);
    }
    if (transport_of(opcode) == QpType::Ud) {
        if (const auto inner = parse_ipoib(payload); inner && inner->intact) {
            return label(inner->frame, {}, inner->payload) + " (IPoIB)";
        }
    }
    return std::string(info_of(opcode).name);
}

std::string label(const Frame& frame, const Transport& transport, ByteView payload) {
    using Text = std::string;
    return std::visit(
        Overloaded{[&](const Roce& /*roce*/) { return label(transport, payload); },
                   [&](const Boxed<Tcp>& tcp) { return label_of(*tcp, !payload.empty()); },
                   [](const Udp& /*udp*/) -> Text { return "UDP"; },
                   [](const Icmp& icmp) { return "ICMP " + icmp_meaning(number_of(icmp.kind)); },
                   [](const Fragment& /*fragment*/) -> Text { return "IP fragment"; },
                   [](const Boxed<Arp>& arp) -> Text {
                       return arp->operation == Arp::Operation::Reply ? "ARP reply" : "ARP request";
                   },
                   [](const Boxed<Pause>& pause) { return label_of(*pause); }},
        frame.body);
}

bool label_matches(std::string_view label, std::string_view pattern) {
    return without_punctuation(label).find(without_punctuation(pattern)) != std::string::npos;
}

void check_label_pattern(std::string_view pattern) {
    std::vector<std::string> choices = selectable_labels();
    choices.emplace_back("IPoIB");
    if (std::ranges::any_of(choices,
                            [&](const auto& one) { return label_matches(one, pattern); })) {
        return;
    }
    for (std::string& choice : choices) {
        choice = lower_case(choice);
        std::erase(choice, ')');
        std::ranges::replace_if(choice, is_punctuation, '-');
        choice.erase(std::unique(choice.begin(), choice.end(),
                                 [](char a, char b) { return a == '-' && b == '-'; }),
                     choice.end());
    }
    choices.insert(choices.begin(), {"send", "write", "read", "nak"});
    throw InputError("", unknown_choice("opcode", pattern, choices));
}

} // namespace rdmalab::wire
