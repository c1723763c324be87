program formats
  character(*), parameter :: named = '(i3, q)'
  print '(a, f12.1, l2=)', 1 ! ERROR: '=', which is not an edit descriptor
  print '(a, i)', 1 ! ERROR: needs a width after 'i'
  print 'i3', 1 ! ERROR: must begin with '('
  print '(2(i3, a)', 1 ! ERROR: lacks a ')'
  print '(i3, "open)', 1 ! ERROR: never ends
  print '(f8., a)', 1 ! ERROR: not an edit descriptor
  print '(0i3)', 1 ! ERROR: not an edit descriptor
  print named, 1 ! ERROR: 'q'
  print '(1p, 2(1x, es12.4e3), t 1 0, 3ha,), *(g0, :, ", "))', 1
end
