-- A wrk script that sends the requests of a file. Each is one line, with tabs for its line breaks.
-- Arguments: the file and a mode. "again" goes round, and "once" stops at the end and says so on stderr.

local requests, at, again = {}, 0, false
-- wrk asks for one request to check the script, and does not send it.
local checked = false

function init(args)
  for line in io.lines(args[1]) do
    requests[#requests + 1] = line:gsub('\t', '\r\n')
  end
  again = args[2] == 'again'
end

function request()
  if not checked then
    checked = true
    return requests[1]
  end
  at = at + 1
  if again then
    return requests[(at - 1) % #requests + 1]
  end
  if at == #requests + 1 then
    wrk.thread:stop()
    io.stderr:write('sent\n')
  end
  return requests[at] or 'GET /healthz HTTP/1.1\r\nHost: shop\r\n\r\n'
end
