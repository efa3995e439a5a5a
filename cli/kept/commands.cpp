#include "cli/commands/program_runs.hpp"
#include "cli/kept/server.hpp"
#include "cli/kept/terminal.hpp"
#include "cli/output.hpp"
#include "core/base/text.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

namespace rdmalab::cli {
namespace {

void let_go_of_terminal() {
    setsid();
    const Descriptor nothing(open("/dev/null", O_RDWR));
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        dup2(nothing.get(), stream);
    }
}

Exit bring_fabric_up(const Arguments& arguments, views::Screen& screen) {
    // Whoever waits for the end of a pipe that we were given would wait until `down`.
    closefrom(STDERR_FILENO + 1);
    std::array<int, 2> ready{};
    const pid_t server = pipe2(ready.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (server < 0) {
        throw MissingFacility("cannot start the process that keeps the fabric");
    }
    if (server == 0) {
        return keep_fabric(arguments, [&](const fabric::Fabric& fabric) {
            screen.paragraph({screen.say(
                "kept.up", {{"fabric", fabric.name},
                            {"count", fabric.hosts.size()},
                            {"host", fabric.hosts.empty() ? "HOST" : fabric.hosts[0].name}})});
            screen.flush();
            let_go_of_terminal();
            require(write(ready[1], "", 1) == 1);
        });
    }
    close(ready[1]);
    if (char sign = 0; read(ready[0], &sign, 1) == 1) {
        return Exit::Success;
    }
    // It has said why.
    int status = 0;
    waitpid(server, &status, 0);
    return WIFEXITED(status) ? static_cast<Exit>(WEXITSTATUS(status)) : Exit::Failed;
}

std::vector<std::string> exec_request(const Arguments& arguments) {
    std::vector<std::string> command = arguments.rest;
    if (command.empty()) {
        const char* shell = std::getenv("SHELL");
        command = {shell != nullptr && *shell != 0 ? shell : "/bin/sh"};
    }
    std::vector<std::string> words{"exec", to_word(error_screen_options(arguments)),
                                   arguments.operands.at(0), std::filesystem::current_path(),
                                   std::to_string(command.size())};
    words.insert(words.end(), command.begin(), command.end());
    for (char** variable = environ; *variable != nullptr; ++variable) {
        words.emplace_back(*variable);
    }
    return words;
}

Descriptor signals_to_pass_on() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH}) {
        sigaddset(&signals, signal);
    }
    sigprocmask(SIG_BLOCK, &signals, nullptr);
    return Descriptor(signalfd(-1, &signals, SFD_NONBLOCK));
}

/// Returns the program's status, if that is what the server had to say.
std::optional<Exit> hear_server(const Server& server,
                                const std::optional<BorrowedTerminal>& terminal) {
    const auto message = receive_message(server.channel);
    if (!message) {
        throw std::runtime_error("the fabric has gone down");
    }
    const std::string& said = message->words.at(1);
    if (message->words[0] == "refused") {
        throw InputError("", said);
    }
    if (message->words[0] == "exit") {
        return static_cast<Exit>(parse_unsigned(said).value_or(1));
    }
    if (terminal) {
        terminal->show(said);
    } else {
        std::cerr << said;
    }
    return std::nullopt;
}

Exit exec_on_fabric(const Arguments& arguments, views::Screen& /*screen*/) {
    constexpr int look_period_ms = 250;
    const auto server = find_server();
    if (!server) {
        throw InputError("rdmalab exec", "no fabric is up; 'rdmalab up' brings one up");
    }
    const Descriptor signals = signals_to_pass_on();
    put_tools_on_path();
    const std::vector<std::string> request = exec_request(arguments);
    std::array streams{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
    std::optional<BorrowedTerminal> terminal;
    if (BorrowedTerminal::is_wanted()) {
        std::ranges::replace_if(streams, isatty, terminal.emplace().programs_end());
    }
    send_message(server->channel, request, streams);

    const auto input = [](int descriptor) { return pollfd{descriptor, POLLIN, 0}; };
    std::array watched{input(server->channel.get()), input(terminal ? STDIN_FILENO : -1),
                       input(terminal ? terminal->our_end() : -1), input(signals.get())};
    while (true) {
        poll(watched.data(), watched.size(), look_period_ms);
        if (watched[0].revents != 0) {
            if (const auto status = hear_server(*server, terminal)) {
                return *status;
            }
        }
        signalfd_siginfo caught{};
        if (read(signals.get(), &caught, sizeof(caught)) < 0) {
            caught.ssi_signo = 0;
        }
        if (terminal) {
            terminal->copy_size();
            terminal->copy_output();
            if (watched[1].revents != 0 && !terminal->copy_input()) {
                watched[1].fd = -1;
            }
        }
        send_message(server->channel, {"signal", std::to_string(caught.ssi_signo)});
    }
}

Exit take_fabric_down(const Arguments& arguments, views::Screen& screen) {
    const auto server = find_server();
    if (server) {
        const Descriptor process(static_cast<int>(syscall(SYS_pidfd_open, server->pid, 0)));
        send_message(server->channel, {"down", to_word(error_screen_options(arguments))},
                     std::array{STDERR_FILENO});
        pollfd ended{process.get() >= 0 ? process.get() : server->channel.get(), POLLIN, 0};
        poll(&ended, 1, -1);
    }
    screen.paragraph({screen.say(server ? "kept.down" : "kept.none")});
    return Exit::Success;
}

} // namespace

std::vector<Command> kept_commands() {
    return {
        {"up", "Keep a simulated fabric alive, for exec", {}, with_setting({}), bring_fabric_up},
        {"exec",
         "Run a program, or a shell, on a host of the fabric that is up",
         {{"HOST", "a host of the fabric, as h0"},
          {"COMMAND", "a program and its arguments (default: your shell)", true, true}},
         {},
         exec_on_fabric},
        {"down", "End the fabric that is up, and all that runs on it", {}, {}, take_fabric_down}};
}

} // namespace rdmalab::cli
