#include "lessons/format/starter.hpp"

#include "core/base/errors.hpp"
#include "lessons/format/folder.hpp"

namespace rdmalab::lessons {
namespace {

constexpr std::string_view starter_definition = R"json({
  // This file says what happens. en.md and zh.md hold every word that the student reads.
  // docs/reference/lesson-format.md in rdmalab's source lists all that a step can do.
  "$schema": "./lesson.schema.json",
  "format": "rdmalab-lesson",
  "version": 1,
  "backends": ["sim", "hw"],

  // What the student may change, with its usual value. Each needs a line "@name: ..." in the prose.
  "parameters": {"rkey": "$h1.buffer.rkey"},

  // Each scenario starts on a fresh fabric. Each id needs a heading "... {#id}" in the prose.
  "scenarios": [
    {"id": "write", "fabric": "pair", "steps": [
      // A workload does many calls in one step. This one connects h0 to h1.
      {"id": "connect", "workload": "connected-pair", "text": "Hello"},

      // A question. Its choices are in the prose.
      {"id": "guess", "ask": true},

      // One verb on one host. "$rkey" is the parameter, which the student is offered here.
      {"id": "post", "call": "ibv_post_send", "on": "h0",
       "operation": "RDMA_WRITE", "remote": "h1.buffer", "rkey": "$rkey"},

      // A watch lets time pass until an event. Only the simulator shows this one.
      {"id": "land", "backends": "sim", "watch": {"event": "dma-written", "on": "h1"}},

      // Checks hold the lesson to what its prose claims.
      {"id": "poll", "call": "ibv_poll_cq", "on": "h0",
       "check": [{"value": "$h0.wc.status", "is": "SUCCESS"},
                 {"memory": "h1.buffer", "is": "Hello"}]},
      {"id": "silence", "call": "ibv_poll_cq", "on": "h1", "wait": "1ms",
       "check": {"value": "$h1.wc.count", "is": 0}}
    ]}
  ]
}
)json";

constexpr std::string_view starter_english = R"md(# My first lesson
One host writes into another's memory. Is the other told?

@rkey: The key that h0 presents

## One write {#write}

### Connect {#connect}
Both hosts have a connected QP and 64 bytes of registered memory. h0's hold `Hello`.

### Predict {#guess}
h0 is about to post an RDMA WRITE. What will h1 find in its CQ afterwards?
- [ ] One completion, as for a SEND
- [x] Nothing

A plain WRITE uses no receive request, so there is nothing on h1 to complete.

### Post {#post}
The request names an address in h1's memory, and the key to it. Later, set `rkey` to 7 and see
what h1's adapter does.

### The bytes land {#land}
h1's adapter checks the key, and writes the bytes by DMA.
@skip: A real adapter does not reveal this.

### h0 polls {#poll}
h1's adapter has acknowledged the write, so h0 gets a completion.

### h1 polls {#silence}
h1's memory has changed, and its CQ is **empty**.
)md";

constexpr std::string_view starter_chinese = R"md(# 我的第一课
一台主机写入另一台主机的内存。对方会得到通知吗？

@rkey: h0 出示的密钥

## 一次写入 {#write}

### 建立连接 {#connect}
两台主机各有一个已连接的 QP 和 64 字节已注册的内存。h0 的内存里是 `Hello`。

### 预测 {#guess}
h0 即将提交一个 RDMA WRITE。之后 h1 的 CQ 里会有什么？
- [ ] 一个完成项，和 SEND 一样
- [x] 什么也没有

普通的 WRITE 不消耗接收请求，所以 h1 上没有需要完成的请求。

### 提交 {#post}
请求给出 h1 内存中的地址和对应的密钥。稍后把 `rkey` 改为 7，看看 h1 的网卡会怎么做。

### 字节到达 {#land}
h1 的网卡检查密钥，然后通过 DMA 写入这些字节。
@skip: 真实的网卡不会显示这一步。

### h0 轮询 {#poll}
h1 的网卡已确认这次写入，所以 h0 得到一个完成项。

### h1 轮询 {#silence}
h1 的内存已经改变，而它的 CQ 是**空的**。
)md";

} // namespace

std::vector<std::filesystem::path> write_starter(const std::filesystem::path& folder) {
    const Files files{
        {"lesson.json", std::string(starter_definition)},
        {"en.md", std::string(starter_english)},
        {"zh.md", std::string(starter_chinese)},
        {"lesson.schema.json", json::dump(lesson_schema(), json::Layout::Indented) + '\n'}};
    std::vector<std::filesystem::path> paths;
    for (const auto& [name, text] : files) {
        paths.push_back(folder / name);
        std::error_code error;
        for (std::filesystem::directory_iterator at(folder, error);
             !error && at != std::filesystem::directory_iterator(); at.increment(error)) {
            if (is_saved_as(*at, name)) {
                throw InputError(at->path().string(), "this exists already; name a new folder");
            }
        }
    }
    write_files(folder, files);
    return paths;
}

} // namespace rdmalab::lessons
