#pragma once

#include "core/base/descriptor.hpp"
#include "views/workbench/files.hpp"
#include "views/workbench/history.hpp"

namespace rdmalab::workbench {

/// A copy of the work that has not been saved, which outlasts a signal, a crash or a lost display.
/// Each copy is a lesson's folder, which is locked for as long as its workbench is open.
class Recovery {
public:
    /// All copies lie in `folder`. Without one, none is kept or found.
    explicit Recovery(std::optional<std::filesystem::path> folder = {})
        : folder_(std::move(folder)) {}

    /// Brings the copy up to date, or removes it if all is saved. Throws InputError or Refusal, but
    /// only once for each edit.
    void keep(const History& history);
    /// The work, as it is now, has been given up.
    void discard(const History& history);
    /// Nothing unless it holds the work as `keep` last saw it.
    std::optional<std::filesystem::path> copy() const;

    /// The latest copy that no open workbench has.
    std::optional<std::filesystem::path> abandoned() const;
    /// Opens that, and makes it this one's copy. Throws InputError or Refusal.
    Opened adopt();

private:
    /// In place of the copy so far, which is removed. It may be empty.
    void hold(const std::filesystem::path& next);

    std::optional<std::filesystem::path> folder_;
    std::filesystem::path copy_;
    Descriptor lock_;
    std::optional<Fingerprint> seen_;
    bool is_written_ = false;
};

} // namespace rdmalab::workbench
