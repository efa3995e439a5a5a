#include "sim/cm/mad_sender.hpp"

namespace rdmalab::sim {

MadSender::Ticket MadSender::send(Request request) {
    Adapter& adapter = *request.from->adapter;
    adapter.world().last_loss.erase({adapter.id(), wire::gsi_qpn});
    pending_[++last_ticket_] = std::move(request);
    try_again(last_ticket_);
    return last_ticket_;
}

void MadSender::try_again(Ticket ticket) {
    const auto entry = pending_.find(ticket);
    if (entry == pending_.end()) {
        return;
    }
    Request& request = entry->second;
    Adapter& adapter = *request.from->adapter;
    if (request.tries-- == 0) {
        pending_.extract(entry).mapped().give_up(
            adapter.world().last_loss_of({adapter.id(), wire::gsi_qpn}));
        return;
    }
    adapter.send_mad(*request.from->port, request.to, request.mad, request.cause, request.known);
    adapter.engine().after(request.interval, [this, ticket] { try_again(ticket); });
}

} // namespace rdmalab::sim
