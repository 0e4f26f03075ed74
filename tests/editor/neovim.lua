-- What a user does in examples/vpc. It prints what they see, as JSON.
local seen = {}

local function screen()
  vim.cmd("redraw!")
  local lines = {}
  for row = 1, vim.o.lines - 2 do
    local cells = {}
    for column = 1, vim.o.columns do
      cells[column] = vim.fn.screenstring(row, column)
    end
    lines[row] = (table.concat(cells):gsub("%s+$", ""))
  end
  return table.concat(lines, "\n")
end

local function wait_for(text)
  local is_shown = vim.wait(30000, function()
    return screen():find(text, 1, true) ~= nil
  end, 20)
  assert(is_shown, ("no %q in:\n%s"):format(text, screen()))
  return screen()
end

local function press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), "x", false)
end

local function findings(count)
  assert(vim.wait(30000, function()
    return #vim.diagnostic.get(0) == count
  end, 20))
  return vim.diagnostic.get(0)
end

vim.cmd("edit main.tf")
seen.hint = wait_for("override.tf:2")
press("5GwK")
seen.hover = wait_for("in effect")
vim.cmd("fclose")

press("<C-]>")
seen.definition = vim.fn.expand("%:t") .. ":" .. vim.fn.line(".")
seen.finding = findings(1)[1].message

vim.ui.select = function(actions, _, choose)
  choose(actions[1])
end
press("gra")
findings(0)
vim.cmd("buffer main.tf")
seen.hint_after_fix = wait_for('Owner = "platform" }')

io.stdout:write(vim.json.encode(seen))
