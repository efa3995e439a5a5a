#pragma once

#include "gui/session/session.hpp"

namespace rdmalab::gui {

/// The theme, the text size and the language, as far as the user has ever chosen them in the
/// window. What the command line or the locale says is not kept.
class Preferences {
public:
    /// Puts into the arrangement what the file has and the options leave open. A file that cannot
    /// be read or written costs a warning on standard error, and no more.
    Preferences(std::filesystem::path file, const Options& options, Arrangement& arrangement);

    /// Saves what has changed since the last call.
    void keep(const Arrangement& arrangement);

private:
    using Entries = std::map<std::string, std::string>;

    static Entries entries_of(const Arrangement& arrangement);
    Entries read();

    std::filesystem::path file_;
    Entries seen_;
    /// Then it is not ours to replace.
    bool is_of_later_version_ = false;
};

} // namespace rdmalab::gui
