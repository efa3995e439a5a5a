#include "views/workbench/recovery.hpp"

#include "core/base/errors.hpp"
#include "core/base/files.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

namespace rdmalab::workbench {

namespace fs = std::filesystem;

namespace {

/// A file system without locks goes without.
Descriptor lock_folder(const fs::path& folder) {
    Descriptor lock(::open(folder.c_str(), O_RDONLY | O_CLOEXEC));
    flock(lock.get(), LOCK_SH);
    return lock;
}

bool is_locked(const fs::path& folder) {
    const Descriptor probe(::open(folder.c_str(), O_RDONLY | O_CLOEXEC));
    return flock(probe.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

fs::path new_folder_in(const fs::path& parent) {
    std::error_code told_below;
    fs::create_directories(parent, told_below);
    std::string name = parent / "work-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
        throw InputError(parent.string(),
                         "cannot write: " + std::generic_category().message(errno));
    }
    return name;
}

} // namespace

void Recovery::hold(const fs::path& next) {
    if (!copy_.empty()) {
        std::error_code ignored;
        fs::remove_all(copy_, ignored);
    }
    copy_ = next;
    lock_ = next.empty() ? Descriptor() : lock_folder(next);
    is_written_ = false;
}

void Recovery::keep(const History& history) {
    if (!history.has_unsaved_work() || history.now().fabric.nodes.empty()) {
        hold({});
        seen_.reset();
    } else if (folder_ && std::exchange(seen_, history.fingerprint()) != history.fingerprint()) {
        if (copy_.empty()) {
            hold(new_folder_in(*folder_));
        }
        is_written_ = false;
        save_lesson(draft_files(history.now()), copy_);
        is_written_ = true;
    }
}

void Recovery::discard(const History& history) {
    hold({});
    seen_ = history.fingerprint();
}

std::optional<fs::path> Recovery::copy() const {
    return is_written_ ? std::optional(copy_) : std::nullopt;
}

std::optional<fs::path> Recovery::abandoned() const {
    std::optional<fs::path> latest;
    std::error_code unreadable;
    const auto written = [&](const fs::path& path) {
        return fs::last_write_time(path, unreadable);
    };
    for (const fs::path& path : fs::directory_iterator(folder_.value_or(""), unreadable)) {
        if (path != copy_ && is_lesson(path) && !is_locked(path) &&
            (!latest || written(path) > written(*latest))) {
            latest = path;
        }
    }
    return latest;
}

Opened Recovery::adopt() {
    const auto latest = abandoned();
    if (!latest) {
        throw Refusal("nothing-to-recover");
    }
    Opened opened = open(latest->string());
    // A fabric is named after its file, which here nobody chose.
    const std::string file = *latest / fabric_file;
    const json::Value written = json::parse(read_text_file(file), file);
    opened.scenario.fabric.name = written.at("name").text();
    hold(*latest);
    seen_.reset();
    return opened;
}

} // namespace rdmalab::workbench
