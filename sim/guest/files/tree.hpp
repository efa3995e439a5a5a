#pragma once

#include "sim/guest/files/file.hpp"

#include <set>

namespace rdmalab::guest {

/// The paths at which a simulated host differs from this machine. Folders on the way are implied.
class Tree {
public:
    struct Node {
        /// As S_IFDIR.
        mode_t type = S_IFDIR;
        /// A folder that is not ours is this machine's, with `children` added.
        bool is_ours = true;
        ino_t inode = 1;
        std::map<std::string, std::unique_ptr<Node>, std::less<>> children{};
        std::function<std::string()> text{};
        std::string target{};
        dev_t device = 0;
        std::function<std::shared_ptr<File>(Thread&, int flags)> open{};
        /// Of a folder in which programs may make files, and of such a file.
        bool is_scratch = false;
        std::optional<Descriptor> memory{};
    };

    /// Where a path leads.
    struct Place {
        /// Absolute, and without our links.
        std::string path{};
        const Node* node = nullptr;
        /// It would be ours, but there is no such thing.
        bool is_missing = false;
        /// The way led through something of ours, so the real kernel would not find it.
        bool is_diverted = false;

        bool is_ours() const { return node != nullptr && node->is_ours; }
    };

    /// A file to be read, whose text is made when it is opened. It may throw CallFailed.
    void add_text(const std::string& path, std::function<std::string()> text);
    void add_text(const std::string& path, std::string text);
    void add_link(const std::string& path, std::string target);
    /// A character device. `open` is given the flags, and may throw CallFailed.
    void add_device(const std::string& path, dev_t number,
                    std::function<std::shared_ptr<File>(Thread&, int flags)> open);
    /// Makes a folder that has only what is added to it, and nothing of this machine's.
    void replace_folder(const std::string& path);
    /// Makes a folder in which programs may make files, which are kept in memory.
    void add_scratch_folder(const std::string& path);

    /// `follow` is for a link at its end. It throws CallFailed.
    Place find(std::string path, bool follow) const;

    // These are for what is in a scratch folder, and throw CallFailed for anything else.
    const Node& create(const Place& place);
    void rename(const Place& from, const Place& to);
    void remove(const Place& place);

    /// The processes and descriptors of real folders of which only our additions have been listed.
    std::set<std::pair<pid_t, int>> half_listed;

private:
    Node& make(const std::string& path, mode_t type);
    /// The entry for the place in its scratch folder.
    std::pair<Node&, std::string> scratch_entry(const Place& place);

    Node root_{.is_ours = false};
    ino_t inodes_ = 1;
};

/// What `stat` tells of a place that is ours.
struct stat stat_of(const Tree::Place& place);
/// Opens a place that is ours. It throws CallFailed.
std::shared_ptr<File> open_place(Thread& thread, const Tree::Place& place, int flags);
/// What `getdents64` returns, for a folder that is ours or has something of ours added.
Reply list_folder(Thread& thread, int descriptor, Address address, std::size_t size);

} // namespace rdmalab::guest
