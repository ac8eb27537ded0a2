Add-Type -AssemblyName System.Windows.Forms, System.Drawing;
$board = [System.Windows.Forms.Clipboard];
$utf8 = [System.Text.Encoding]::UTF8;
if ($wanted -eq '') {
  if ($board::ContainsFileDropList()) { 'text/uri-list' };
  if ($board::ContainsData('PNG') -or $board::ContainsImage()) { 'image/png' };
  if ($board::ContainsText()) { 'text/plain' };
  exit
};
if ($wanted -eq 'text/uri-list') {
  $bytes = $utf8.GetBytes($board::GetFileDropList() -join [char]10)
} elseif ($wanted -eq 'text/plain') {
  $bytes = $utf8.GetBytes($board::GetText())
} elseif ($board::ContainsData('PNG')) {
  $bytes = $board::GetData('PNG').ToArray()
} else {
  $stream = New-Object System.IO.MemoryStream;
  $board::GetImage().Save($stream, [System.Drawing.Imaging.ImageFormat]::Png);
  $bytes = $stream.ToArray()
};
[Console]::Out.Write([Convert]::ToBase64String($bytes))
