#include "lessons/steps/socket_calls.hpp"

#include "core/base/typed_text.hpp"
#include "lessons/format/spelling.hpp"
#include "lessons/steps/actions.hpp"
#include "lessons/workloads/connection.hpp"

namespace rdmalab::lessons {
namespace {

Socket& socket_of(Actor& actor, const Arguments& arguments) {
    return actor.get<Socket>(arguments.name("socket"));
}

void send_on_socket(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    actor.publish("sent", 0U);
    actor.publish("sent", socket_of(actor, arguments)
                              .send(message_in(arguments), arguments.time("wait", patience))
                              .value());
}

void receive_on_socket(Stage& /*stage*/, Actor& actor, const Arguments& arguments) {
    Bytes buffer(arguments.size("size", usual_buffer_size, 1));
    actor.publish("received", json::Object{{"length", 0U}, {"text", ""}});
    buffer.resize(
        socket_of(actor, arguments).receive(buffer, arguments.time("wait", patience)).value());
    actor.publish("received",
                  json::Object{{"length", buffer.size()}, {"text", leading_text(buffer)}});
}

} // namespace

Bytes message_in(const Arguments& arguments) {
    const std::string text = arguments.value("text", "").text();
    Bytes message = copy_of(std::as_bytes(std::span(text)));
    message.resize(arguments.size("size", std::max<std::uint32_t>(1, text.size() & UINT32_MAX), 1));
    return message;
}

std::string leading_text(ByteView bytes) {
    std::string text;
    for (const std::byte byte : bytes) {
        if (byte < std::byte{' '} || byte == std::byte{0x7f}) {
            break;
        }
        text += static_cast<char>(byte);
    }
    return valid_text(text);
}

std::vector<Call> socket_calls() {
    return {{{"send", {"socket", "text", "size", "wait"}}, send_on_socket},
            {{"recv", {"socket", "size", "wait"}}, receive_on_socket}};
}

} // namespace rdmalab::lessons
