#include "cli/shell/manual.hpp"

namespace rdmalab::cli {
namespace {

/// Plain hyphens and quotes, so that what is copied from the page works in a shell.
std::string roff(std::string_view text) {
    std::string escaped = text.starts_with('.') ? "\\&" : "";
    for (const char letter : text) {
        switch (letter) {
        case '-': escaped += "\\-"; break;
        case '\'': escaped += "\\(aq"; break;
        case '^': escaped += "\\(ha"; break;
        case '\\': escaped += "\\e"; break;
        default: escaped += letter;
        }
    }
    return escaped;
}

std::string manual_entry(const Command& command) {
    std::string usage = full_name(command);
    std::string list;
    for (const Operand& operand : command.operands) {
        const std::string shown = fmt::format("{}{}", operand.name, operand.is_rest ? "..." : "");
        usage += operand.optional ? " [" + shown + "]" : " " + shown;
        list += fmt::format(".TP\n\\fI{}\\fR\n{}\n", roff(operand.name), roff(operand.help));
    }
    for (const Option& option : command.options) {
        list += fmt::format(".TP\n\\fB{}{}{}\\fR{}\n{}\n", roff(option.letter),
                            option.letter.empty() ? "" : ", ", roff(option.name),
                            option.value.empty() ? "" : " \\fI" + roff(option.value) + "\\fR",
                            roff(option.help));
    }
    return fmt::format(".SS \"{}\"\n{}{}\n{}", roff(usage), roff(command.help),
                       command.help.ends_with('.') ? "" : ".", list);
}

} // namespace

std::string manual_page(const std::vector<Command>& commands) {
    std::string page;
    for (const Command& command : commands) {
        if (command.run != nullptr) {
            page += manual_entry(command);
        }
    }
    return page;
}

} // namespace rdmalab::cli
