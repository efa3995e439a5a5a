#pragma once

// What all management datagrams share.

#include "core/base/bytes.hpp"
#include "core/base/names.hpp"
#include "core/base/units.hpp"
#include "core/verbs/ids.hpp"

namespace rdmalab::wire {

// So that the enums of this namespace, too, find the to_text that reads their names.
using rdmalab::to_text;

/// Every management datagram has this size.
inline constexpr std::size_t mad_size = 256;
using MadBytes = std::array<std::byte, mad_size>;

/// Subnet management goes to QP0, and all other management to QP1, with this Q_Key.
inline constexpr Qpn smi_qpn{0};
inline constexpr Qpn gsi_qpn{1};
inline constexpr QKey gsi_qkey{0x8001'0000};

enum class Method : std::uint8_t {
    Get = 0x01,
    Set = 0x02,
    Send = 0x03,
    Trap = 0x05,
    TrapRepress = 0x07,
    Delete = 0x15,
    /// Answers a Set too.
    GetResponse = 0x81,
    DeleteResponse = 0x95,
};
constexpr auto names(Method /*tag*/) {
    using enum Method;
    return std::to_array<Name<Method>>({{Get, "Get"},
                                        {Set, "Set"},
                                        {Send, "Send"},
                                        {Trap, "Trap"},
                                        {TrapRepress, "TrapRepress"},
                                        {Delete, "Delete"},
                                        {GetResponse, "GetResp"},
                                        {DeleteResponse, "DeleteResp"}});
}

enum class MadStatus : std::uint16_t {
    Ok = 0,
    UnsupportedAttribute = 0x0c,
    InvalidValue = 0x1c,
    // Of subnet administration:
    NoResources = 0x100,
    InvalidRequest = 0x200,
    NoRecords = 0x300,
    InvalidGid = 0x500,
    InsufficientComponents = 0x600,
};
constexpr auto names(MadStatus /*tag*/) {
    using enum MadStatus;
    return std::to_array<Name<MadStatus>>(
        {{Ok, "OK"},
         {UnsupportedAttribute, "unsupported attribute"},
         {InvalidValue, "invalid value"},
         {NoResources, "ERR_NO_RESOURCES"},
         {InvalidRequest, "ERR_REQ_INVALID"},
         {NoRecords, "ERR_NO_RECORDS"},
         {InvalidGid, "ERR_REQ_INVALID_GID"},
         {InsufficientComponents, "ERR_INSUFFICIENT_COMPONENTS"}});
}

} // namespace rdmalab::wire
