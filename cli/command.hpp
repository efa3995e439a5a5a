#pragma once

// A command is described once, for the parser, the help and the errors.

#include "cli/arguments.hpp"
#include "views/terminal/screen.hpp"

namespace rdmalab::cli {

enum class Exit : std::uint8_t { Success, Failed, BadInput, MissingFacility };

struct Option {
    /// A Repeatable one may be given several times. An Output names a file to be written, which
    /// is checked before the command runs. A Pair is repeatable, and takes two words as they are.
    enum class Kind : std::uint8_t { Plain, Repeatable, Output, Pair };

    std::string_view name;
    /// Empty for a flag.
    std::string_view value;
    std::string_view help;
    Kind kind = Kind::Plain;
    /// Another name for it, as "-s".
    std::string_view letter{};
};

struct Operand {
    std::string_view name;
    std::string_view help;
    bool optional = false;
    /// It is all the words after the operand before it, whatever they look like.
    bool is_rest = false;
};

struct Command {
    /// As "lesson run".
    std::string_view name;
    std::string_view help;
    std::vector<Operand> operands{};
    /// Every command takes --lang too.
    std::vector<Option> options{};
    /// Throws InputError and MissingFacility. A group of commands has none.
    Exit (*run)(const Arguments&, views::Screen&) = nullptr;
};

/// "rdmalab lesson run"
std::string full_name(const Command& command);
/// Its own, and those of every command.
std::vector<Option> options_of(const Command& command);

// A group comes before its members.
std::vector<Command> lesson_commands();
std::vector<Command> fabric_commands();
std::vector<Command> route_commands();
std::vector<Command> bench_commands();
std::vector<Command> traffic_commands();
std::vector<Command> compare_commands();
std::vector<Command> run_commands();
std::vector<Command> kept_commands();
std::vector<Command> grade_commands();
std::vector<Command> doctor_commands();
std::vector<Command> glossary_commands();

/// Those that several commands share.
namespace option {

inline constexpr Option lang{"--lang", "en|zh", "The language (default: from the locale)"};
inline constexpr Option json{"--json", "", "Print JSON instead of text"};
inline constexpr Option softroce{"--softroce", "",
                                 "Run on real SoftRoCE devices, in a small virtual machine"};
inline constexpr Option simulated{"--backend", "sim", "This is always simulated"};
inline constexpr Option seed{"--seed", "N", "Decides all that is random (default 1)"};
inline constexpr Option csv{"--csv", "FILE", "Save the results; with - print them instead of text",
                            Option::Kind::Output};
inline constexpr Option pcap{"--pcap", "FILE", "Save the packets, for Wireshark",
                             Option::Kind::Output};
inline constexpr Option trace{"--trace", "FILE", "Save the run, for rdmalab gui",
                              Option::Kind::Output};

/// `own`, and the options that say where a run takes place, on either backend.
std::vector<Option> with_backends(std::vector<Option> own);

} // namespace option

namespace operand {

inline constexpr Operand fabric{
    "FABRIC", "a shape such as fat-tree:k=4, or a file: JSON, ibsim's, HPCC's, or "
              "the output of ibnetdiscover or iblinkinfo"};
inline constexpr Operand lesson{"LESSON", "a name from 'rdmalab lesson list', or a folder"};

} // namespace operand
} // namespace rdmalab::cli
