-- Stands before each of the other scripts. docs/internals/scheduling.md describes the keys.

local prefix, call = KEYS[1], cjson.decode(ARGV[1])
local META, PAST, URLS = prefix .. 'meta', prefix .. 'past', prefix .. 'urls'
local LANES, READY = prefix .. 'lanes', prefix .. 'ready'
local WORKERS, MEMBERS, CALLS = prefix .. 'workers', prefix .. 'members', prefix .. 'calls'
local HOLDERS, MEMO, GATES = prefix .. 'holders', prefix .. 'memo', prefix .. 'gates'
local SPENT, SPENDERS, TOPICS = prefix .. 'spent', prefix .. 'spenders', prefix .. 'topics'

-- A worker that is silent for this many milliseconds is taken for dead.
local LEASE = 6000
-- When Redis has been away, nothing starts for this long, so that all can say what they hold.
local HOLD = 1500

-- One clock for the fleet: the workers' own need not agree.
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local me = call.worker

local meta = {}
local fields = redis.call('HGETALL', META)
for i = 1, #fields, 2 do
  meta[fields[i]] = fields[i + 1]
end

local function set(name, value)
  meta[name] = value
  redis.call('HSET', META, name, value)
end

local function number(name)
  return tonumber(meta[name] or 0)
end

local function is_alive(worker)
  return tonumber(redis.call('ZSCORE', WORKERS, worker) or 0) > now
end

local function stream(lane)
  return prefix .. 'queue:' .. lane
end

local function clear()
  for _, lane in ipairs(redis.call('ZRANGE', LANES, 0, -1)) do
    redis.call('UNLINK', stream(lane))
  end
  redis.call('UNLINK', URLS, LANES, READY, WORKERS, MEMBERS, CALLS, HOLDERS, MEMO, GATES)
  redis.call('UNLINK', SPENT, SPENDERS, TOPICS)
end
