#include "core/wire/dissect.hpp"

#include "core/wire/layouts.hpp"

namespace rdmalab::wire {

Dissection dissect(ByteView bytes, LinkLayer link_layer) {
    Dissection dissection;
    Cursor at = Cursor::reading(bytes, &dissection);
    if (link_layer == LinkLayer::Ethernet) {
        dissect_frame(at);
    } else {
        dissect_packet(at);
    }
    if (!at.cut_short()) {
        ByteView rest;
        at.header("other", "Other");
        at.view("other.data", "Data", bytes.size() - at.offset(), rest);
    }
    return dissection;
}

} // namespace rdmalab::wire
