-- The store's atomic operations. Redis cannot roll back, so each one checks everything before it writes.
-- A refusal is returned as {"refused", reason}.
local pointer, log, line, leases, blobs, subject = unpack(KEYS)
local operation, own_format, fresh_id = ARGV[1], tonumber(ARGV[2]), ARGV[3]

local stored = redis.call("HMGET", pointer, "format", "catalogue_id", "manifest", "import_revision", "revision", "entry_id")
local format, catalogue_id, manifest = tonumber(stored[1] or 0), stored[2] or "", stored[3] or ""
local import_revision, revision, entry_id = tonumber(stored[4] or 0), tonumber(stored[5] or 0), stored[6] or ""
if format > own_format then
  return { "refused", "format", format }
end

local function now_ms()
  local time = redis.call("TIME")
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function create_catalogue()
  if catalogue_id == "" then
    redis.call("HSET", pointer, "format", own_format, "catalogue_id", fresh_id)
  end
end

-- The log is a sorted set. A stream would only flag trimmed entries, and so keep erased listeners' ids.
local function add_entry(id, edit)
  revision = revision + 1
  redis.call("ZADD", log, revision, string.format("%d %s %s ", revision, id, entry_id) .. edit)
  redis.call("HSET", pointer, "revision", revision, "entry_id", id)
end

local function is_live(lease)
  return tonumber(redis.call("HGET", leases, lease) or 0) > now_ms()
end

local function standing(lease)
  if not is_live(lease) then
    return "lost"
  end
  for _, other in ipairs(redis.call("LRANGE", line, 0, -1)) do
    if is_live(other) then
      return other == lease and "first" or "waiting"
    end
  end
  return "lost"
end

local function release(lease)
  redis.call("LREM", line, 0, lease)
  redis.call("HDEL", leases, lease)
end

local function chunk_count(blob)
  return tonumber(redis.call("HGET", blobs, blob) or 0)
end

-- Takes blobs, each followed by its number of chunks. A failover can keep a lease and lose its last chunks.
local function are_whole(built)
  for index = 1, #built, 2 do
    if chunk_count(built[index]) < tonumber(built[index + 1]) then
      return false
    end
  end
  return true
end

local operations = { release_lease = release }

function operations.read(first_revision, limit)
  local state = { format, catalogue_id, manifest, import_revision, revision, entry_id }
  return { state, redis.call("ZRANGE", log, first_revision, "+inf", "BYSCORE", "LIMIT", 0, limit) }
end

function operations.append(id, edit, digest, expected_catalogue, retry_seconds, floor, ceiling, leap_to)
  if expected_catalogue ~= "" and expected_catalogue ~= catalogue_id then
    return { "refused", "emptied" }
  end
  local earlier = redis.call("GET", subject)
  if earlier then
    local earlier_revision, earlier_digest = string.match(earlier, "(%d+) (.*)")
    if earlier_digest ~= digest then
      return { "refused", "reused" }
    end
    -- The first try may be unconfirmed. A replica that confirms this write has that one too.
    redis.call("EXPIRE", subject, retry_seconds)
    return tonumber(earlier_revision)
  end
  if revision < tonumber(floor) or (ceiling ~= "" and revision > tonumber(ceiling)) then
    return { "refused", "log" }
  end
  create_catalogue()
  revision = math.max(revision, leap_to - 1)
  add_entry(id, edit)
  redis.call("SET", subject, string.format("%d %s", revision, digest), "EX", retry_seconds)
  return revision
end

function operations.take_lease(lease, lifetime_ms)
  for _, other in ipairs(redis.call("LRANGE", line, 0, -1)) do
    if other == lease or not is_live(other) then
      release(other)
    end
  end
  redis.call("RPUSH", line, lease)
  redis.call("HSET", leases, lease, now_ms() + lifetime_ms)
  return revision
end

function operations.renew_lease(lease, lifetime_ms)
  local result = standing(lease)
  if result ~= "lost" then
    redis.call("HSET", leases, lease, now_ms() + lifetime_ms)
  end
  return result
end

function operations.put_chunk(lease, blob, number, chunk)
  if standing(lease) ~= "first" then
    return { "refused", "lease" }
  elseif not are_whole({ blob, number }) then
    return { "refused", "incomplete" }
  end
  redis.call("SET", subject, chunk)
  redis.call("HSET", blobs, blob, number + 1)
end

function operations.publish(lease, expected, new_manifest, is_import, import_mark, ...)
  if manifest == new_manifest then
    -- As in a repeated append, this gives replicas something to confirm.
    redis.call("HSET", pointer, "import_revision", import_revision)
    return import_revision
  elseif standing(lease) ~= "first" then
    return { "refused", "lease" }
  elseif manifest ~= expected then
    return { "refused", "moved" }
  elseif not are_whole({ ... }) then
    return { "refused", "incomplete" }
  end
  create_catalogue()
  if is_import == "1" then
    add_entry(fresh_id, import_mark)
    import_revision = revision
  end
  redis.call("HSET", pointer, "format", own_format, "manifest", new_manifest, "import_revision", import_revision)
  return import_revision
end

function operations.delete_chunk(blob, number)
  redis.call("UNLINK", subject)
  if number == "0" then
    redis.call("HDEL", blobs, blob)
  end
end

function operations.trim(last_revision)
  redis.call("ZREMRANGEBYSCORE", log, "-inf", last_revision)
end

return operations[operation](unpack(ARGV, 4))
