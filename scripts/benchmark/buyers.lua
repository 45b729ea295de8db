-- A wrk script that sends one purchase for each token of a CSV file, over the vouchers v1 to vN in turn.
-- Arguments: the file, N, and "once" to stop at its end or "again" to go round.
-- It defines no `response`, which would make wrk build a table of each answer's headers.

local next_request

function init(args)
  local lines, vouchers, sent = io.lines(args[1]), tonumber(args[2]), 0
  lines()
  local function read()
    local line = lines()
    sent = sent + 1
    return line and 'POST /v1/vouchers/v' .. (sent % vouchers + 1) .. '/orders HTTP/1.1\r\nHost: shop\r\n'
      .. 'Authorization: Bearer ' .. line:sub(line:find(',', 1, true) + 1) .. '\r\n\r\n'
  end

  if args[3] == 'again' then
    local requests, at = {}, 0
    for text in read do
      requests[#requests + 1] = text
    end
    next_request = function()
      at = at % #requests + 1
      return requests[at]
    end
  else
    local ended = false
    next_request = function()
      local text = not ended and read()
      if not text then
        ended = true
        wrk.thread:stop()
      end
      return text or 'GET /healthz HTTP/1.1\r\nHost: shop\r\n\r\n'
    end
  end
end

function request()
  return next_request()
end
