-- The URLs of a crawl and their queues. Stands before sync.lua.
--
-- A lane is the stream of one host's URLs, for one worker or, by rank, for anyone.
-- Each URL has a record.
-- While that is open, a lane has an entry for the URL: unread, or pending for a worker.

local GROUP, ANYONE = 'workers', '-'
local opened = 0

-- 112 bits: no two of a trillion URLs are likely to meet, and the field fits in 32 bytes.
local function field(url)
  return string.sub(redis.sha1hex(url), 1, 28)
end

local function load(url)
  local text = redis.call('HGET', URLS, field(url))
  if not text then
    return nil
  end
  local v = cjson.decode(text)
  return {depth = v[1], role = v[2], marks = v[3], done_by = not v[5] and v[4],
          referrer = v[5] and v[4], chain = v[5]}
end

local function save(url, record)
  local v = {record.depth, record.role, record.marks, record.done_by}
  if not record.done_by then
    v[4], v[5] = record.referrer, record.chain
  end
  redis.call('HSET', URLS, field(url), cjson.encode(v))
end

-- The lanes of a rank take turns, once those of the ranks before it are empty or full.
local function place(lane, turn)
  return tonumber(string.match(lane, '^%-(%d+) ') or 0) * 2 ^ 40 + turn
end

local function next_turn(lane)
  redis.call('ZADD', READY, place(lane, redis.call('HINCRBY', META, 'turn', 1)), lane)
end

local function enqueue(owner, host, url)
  if owner == ANYONE then
    local record = load(url)
    owner = ANYONE .. (record and bit.rshift(record.marks, call.rank_bits) or 0)
  end
  local lane = owner .. ' ' .. host
  if redis.call('ZADD', LANES, 'NX', now, lane) == 1 then
    redis.call('XGROUP', 'CREATE', stream(lane), GROUP, '0', 'MKSTREAM')
  end
  redis.call('XADD', stream(lane), '*', 'url', url)
  redis.call('ZADD', READY, 'NX', place(lane, 0), lane)
end

local function remove(lane, id)
  redis.call('XACK', stream(lane), GROUP, id)
  redis.call('XDEL', stream(lane), id)
  if redis.call('XLEN', stream(lane)) == 0 then
    redis.call('DEL', stream(lane))
    redis.call('ZREM', LANES, lane)
    redis.call('ZREM', READY, lane)
  end
end

-- Whoever was taken for dead may name an entry that is gone, or whose id has been used again.
local function remove_own(entry, url)
  local found = entry[1] and redis.call('XRANGE', stream(entry[1]), entry[2], entry[2])[1]
  if found and found[2][2] == url then
    remove(entry[1], entry[2])
    return true
  end
end

local function as_job(v)
  return {url = v[1], host = v[2], depth = v[3], role = v[4], marks = v[5], referrer = v[6],
          chain = v[7]}
end

-- Whether `one` would let more be done with a body than `other` did.
local function goes_further(one, other)
  return bit.band(other.marks, bit.bnot(one.marks), call.marks_that_matter) ~= 0
    or (call.depth_matters and one.depth < other.depth)
end

local function merge(record, job)
  local before = record.depth + record.role + record.marks
  if job.depth < record.depth then
    record.depth, record.referrer = job.depth, job.referrer
  end
  record.role = math.min(record.role, job.role)
  record.marks = bit.band(record.marks, job.marks)
  return record.depth + record.role + record.marks < before
end

local function offer(job, owner, again)
  local record = load(job.url)
  if not record then
    opened = opened + 1
    save(job.url, job)
    enqueue(owner, job.host, job.url)
    return
  end
  local done_by = record.done_by
  local reopens = done_by and (again or goes_further(job, record))
  local changed = merge(record, job)
  if reopens then
    -- To the worker that has the body, and so need not ask for it.
    opened = opened + 1
    record.done_by, record.referrer = false, job.referrer
    enqueue(again and owner or done_by, job.host, job.url)
  end
  if reopens or again then
    record.chain = job.chain
  end
  if changed or reopens or again then
    save(job.url, record)
  end
end

local function acknowledge(job, entry)
  local had_entry = remove_own(entry, job.url)
  local record = load(job.url)
  redis.call('HDEL', HOLDERS, field(job.url))
  if not record then
    job.done_by = me
    save(job.url, job)
  elseif not record.done_by then
    local is_due_again = goes_further(record, job) or (had_entry and #record.chain > #job.chain)
    merge(record, job)
    if not is_due_again then
      opened, record.done_by = opened - 1, me
    elseif had_entry then
      enqueue(me, job.host, job.url)
    end
    save(job.url, record)
  end
end

local function hand_out(jobs, lane, entries)
  for _, entry in ipairs(entries) do
    local id, url = entry[1], entry[2][2]
    local record = load(url)
    local holder = string.match(redis.call('HGET', HOLDERS, field(url)) or '', ' (.*)')
    if not record or record.done_by then
      remove(lane, id)
    elseif holder and holder ~= me and is_alive(holder) then
      enqueue(holder, string.match(lane, ' (.*)'), url)
      remove(lane, id)
    else
      jobs[#jobs + 1] = {url, record.depth, record.role, record.marks, record.referrer,
                         record.chain, lane, id}
    end
  end
end

-- The leases that have not been renewed, from the lanes that were looked at longest ago.
local function reclaim(jobs)
  for _, lane in ipairs(redis.call('ZRANGE', LANES, 0, 99)) do
    redis.call('ZADD', LANES, now, lane)
    local found = redis.call('XAUTOCLAIM', stream(lane), GROUP, me, LEASE, '0-0', 'COUNT', 200)
    hand_out(jobs, lane, found[2])
  end
end

local function next_lane(full)
  for first = 0, redis.call('ZCARD', READY) - 1, 32 do
    for _, lane in ipairs(redis.call('ZRANGE', READY, first, first + 31)) do
      local owner, host = string.match(lane, '(%S+) (.*)')
      if not full[host] and (owner == me or not is_alive(owner)) then
        return lane
      end
    end
  end
end

local function lease(jobs, count, full_hosts)
  local full = {}
  for _, host in ipairs(full_hosts) do
    full[host] = true
  end
  -- Hosts take turns within a batch too, or a worker's requests would queue behind a few hosts.
  local each = math.ceil(count / math.max(1, redis.call('ZCARD', READY)))
  -- Bounded, for Redis serves nobody else meanwhile.
  for _ = 1, 500 do
    local lane = #jobs < count and next_lane(full)
    if not lane then
      return
    end
    local wanted = math.min(each, count - #jobs)
    local read = redis.call('XREADGROUP', 'GROUP', GROUP, me, 'COUNT', wanted,
                            'STREAMS', stream(lane), '>')
    local entries = read and read[1][2] or {}
    if #entries < wanted then
      redis.call('ZREM', READY, lane)
    else
      next_turn(lane)
    end
    hand_out(jobs, lane, entries)
  end
end
