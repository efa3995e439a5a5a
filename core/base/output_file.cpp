#include "core/base/errors.hpp"
#include "core/base/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <utility>

namespace rdmalab {
namespace {

namespace fs = std::filesystem;

/// The regular file, old or new, that `path` leads to. Empty for anything else, and for a file
/// that is open already, as behind /dev/stdout: whoever opened it would not see one in its place.
fs::path replaceable_file(fs::path path) {
    constexpr int most_links = 40;
    std::error_code failed;
    for (int links = 0; links < most_links; ++links) {
        const fs::path folder = fs::canonical(fs::absolute(path, failed).parent_path(), failed);
        if (failed || folder.native().starts_with("/proc/")) {
            break;
        }
        path = folder / path.filename();
        const fs::file_status status = fs::symlink_status(path, failed);
        if (!fs::is_symlink(status)) {
            return !fs::exists(status) || fs::is_regular_file(status) ? path : fs::path();
        }
        path = folder / fs::read_symlink(path, failed);
    }
    return {};
}

fs::path draft_name_beside(const fs::path& file) {
    return file.parent_path() / fmt::format(".rdmalab-{:08x}.part", std::random_device{}());
}

std::string path_of_descriptor(int descriptor) {
    return fmt::format("/proc/self/fd/{}", descriptor);
}

} // namespace

OutputFile::OutputFile(fs::path path) : path_(std::move(path)), target_(replaceable_file(path_)) {
    if (target_.empty()) {
        stream_.open(path_, std::ios::binary | std::ios::app);
    } else {
        open_draft();
    }
    if (!stream_) {
        fail();
    }
}

OutputFile::~OutputFile() {
    discard_draft();
}

void OutputFile::open_draft() {
    struct stat old{};
    const bool replaces = stat(target_.c_str(), &old) == 0;
    if (replaces && access(target_.c_str(), W_OK) != 0) {
        fail();
    }
    const mode_t mode = replaces ? S_IRUSR | S_IWUSR : DEFFILEMODE;
    // A draft without a name goes when the process does, however that ends. NFS has none such.
    draft_ = open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (draft_ < 0) {
        const fs::path name = draft_name_beside(target_);
        draft_ = open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
        if (draft_ < 0) {
            fail();
        }
        draft_name_ = name;
    }
    stream_.open(path_of_descriptor(draft_), std::ios::binary);
    if (replaces && stream_) {
        // Only root can give a file away, and not every file system has permissions.
        [[maybe_unused]] const int owned = fchown(draft_, old.st_uid, old.st_gid);
        fchmod(draft_, old.st_mode & ACCESSPERMS);
    }
}

void OutputFile::commit() {
    stream_.close();
    if (!stream_ || (!target_.empty() && fsync(draft_) != 0)) {
        fail();
    }
    if (target_.empty()) {
        return;
    }
    // A link cannot take the place of another file, so the draft needs a name for a moment.
    if (draft_name_.empty()) {
        const fs::path name = draft_name_beside(target_);
        if (linkat(AT_FDCWD, path_of_descriptor(draft_).c_str(), AT_FDCWD, name.c_str(),
                   AT_SYMLINK_FOLLOW) != 0) {
            fail();
        }
        draft_name_ = name;
    }
    if (std::rename(draft_name_.c_str(), target_.c_str()) != 0) {
        fail();
    }
    draft_name_.clear();
}

void OutputFile::discard_draft() {
    if (draft_ >= 0) {
        close(std::exchange(draft_, -1));
    }
    if (!draft_name_.empty()) {
        unlink(std::exchange(draft_name_, {}).c_str());
    }
}

void OutputFile::fail() {
    const std::string cause = std::generic_category().message(errno);
    discard_draft();
    throw InputError(path_.string(), "cannot write: " + cause);
}

} // namespace rdmalab
