#!lua
-- Writes to one partition's hash, all or nothing, and only if its head is still the one that the caller read.
-- The first line makes Redis refuse the script up front when memory is full, instead of half-way.
--
-- ARGV: the head's field, its expected value ('' for none), a count N, N fields to delete, then
-- fields and values to set.
if (redis.call('HGET', KEYS[1], ARGV[1]) or '') ~= ARGV[2] then
  return 0
end

local function in_chunks(command, first, last)
  local chunk = 2000 -- Even, and well under what unpack() can return.
  for at = first, last, chunk do
    redis.call(command, KEYS[1], unpack(ARGV, at, math.min(at + chunk - 1, last)))
  end
end

local last_deletion = 3 + tonumber(ARGV[3])
in_chunks('HDEL', 4, last_deletion)
in_chunks('HSET', last_deletion + 1, #ARGV)
return 1
