#pragma once

#include "gui/session/session.hpp"

namespace rdmalab::gui {

/// The theme, the text size and the language, as far as the user has ever chosen them in the
/// window. What the command line or the locale says is not kept.
class Preferences {
public:
    /// Puts into the arrangement what the file has and the options leave open. A file that cannot
    /// be read or written, or a key that cannot be used, costs a warning on standard error.
    Preferences(std::filesystem::path file, const Options& options, Arrangement& arrangement);

    /// Saves what has changed since the last call. The file's other keys stay, a damaged file is
    /// set aside, and a newer rdmalab's is left alone.
    void keep(const Arrangement& arrangement);

private:
    std::filesystem::path file_;
    /// The members of the file that the arrangement would give, when it was last looked at.
    json::Object seen_;
};

} // namespace rdmalab::gui
