#pragma once

// The JSON of the values that are not plain structs. See core/base/json_codec.hpp.

#include "core/base/json.hpp"
#include "core/verbs/ids.hpp"

namespace rdmalab::json {

struct Codec;

Value encode(Codec codec, Psn psn);
Value encode(Codec codec, const Gid& gid);
Value encode(Codec codec, IpAddress address);
Value encode(Codec codec, MacAddress address);

void decode(const Value& json, Psn& psn);
void decode(const Value& json, Gid& gid);
void decode(const Value& json, IpAddress& address);
void decode(const Value& json, MacAddress& address);

} // namespace rdmalab::json
