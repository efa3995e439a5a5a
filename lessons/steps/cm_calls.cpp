// The steps that connect through librdmacm.

#include "lessons/runner/stage.hpp"
#include "lessons/steps/actions.hpp"
#include "lessons/steps/arguments.hpp"

namespace rdmalab::lessons {
namespace {

CmId& id_of(Actor& actor, const Arguments& arguments) {
    return actor.get<CmId>(arguments.name("cm"));
}

SocketAddress socket_address(const Arguments& arguments) {
    return {arguments.get("address", IpAddress{}), arguments.get<std::uint16_t>("port", 0)};
}

void getifaddrs(Stage& stage, Actor& actor, const Arguments& /*arguments*/) {
    for (const auto& [name, is_rdma] : {std::pair{"ip", true}, {"management_ip", false}}) {
        if (const auto address = actor.address(is_rdma)) {
            actor.publish(name, to_text(*address));
        } else {
            stage.results().expect_gaps();
        }
    }
}

void create_id(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    actor.store(arguments.value("as", "cm").string(), actor.host().create_cm_id().value());
}

void cm_listen(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    CmId& id = id_of(actor, arguments);
    id.bind(socket_address(arguments)).value();
    id.listen().value();
    actor.publish(arguments.name("cm").string() + ".port", id.local_address().port);
}

void resolve_addr(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    id_of(actor, arguments)
        .resolve_address(socket_address(arguments), arguments.get("source", IpAddress{}))
        .value();
}

void resolve_route(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    id_of(actor, arguments).resolve_route().value();
}

void cm_connect(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    id_of(actor, arguments).connect().value();
}

void cm_accept(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    id_of(actor, arguments).accept().value();
}

void cm_reject(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    id_of(actor, arguments).reject().value();
}

void cm_disconnect(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    id_of(actor, arguments).disconnect().value();
}

void get_cm_event(Stage& stage, Actor& actor, const Arguments& arguments) {
    CmId& id = id_of(actor, arguments);
    // The CM takes some 6 s to send a lost message again, which only the simulator can cause.
    const Duration usual = stage.simulation() != nullptr ? 4 * patience : patience;
    const auto event = id.next_event(arguments.time("wait", usual));
    actor.publish("event", event ? to_text(event->type) : "none");
    if (event && event->request) {
        actor.store("connection", id.take_request(*event));
    } else if (!event) {
        stage.results().expect_gaps();
    }
}

} // namespace

std::vector<Call> cm_calls() {
    return {
        {{"getifaddrs", {}}, getifaddrs},
        {{"rdma_create_id", {"as"}}, create_id},
        {{"rdma_listen", {"cm", "address", "port"}}, cm_listen},
        {{"rdma_resolve_addr", {"cm", "address", "port", "source"}}, resolve_addr},
        {{"rdma_resolve_route", {"cm"}}, resolve_route},
        {{"rdma_connect", {"cm"}}, cm_connect},
        {{"rdma_accept", {"cm"}}, cm_accept},
        {{"rdma_reject", {"cm"}}, cm_reject},
        {{"rdma_disconnect", {"cm"}}, cm_disconnect},
        {{"rdma_get_cm_event", {"cm", "wait"}}, get_cm_event},
    };
}

} // namespace rdmalab::lessons
