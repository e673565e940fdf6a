# Runs beside a sandbox, in its network namespace alone. It gives the kernel the rules that send connections here, and
# carries each to the gate behind six bytes: the port and the address that it was meant for.
# Perl, because the smallest Debian image has it, and Node can open no netlink socket.
use strict;
use Socket qw(:DEFAULT TCP_NODELAY IPPROTO_IP IPPROTO_TCP);
use constant { AF_NETLINK => 16, SO_ORIGINAL_DST => 80 };

my ($gate, $port, @requests) = @ARGV;
for (@requests) {
  my ($protocol, $hex) = split /:/;
  socket(my $kernel, AF_NETLINK, SOCK_RAW, $protocol) or die "netlink: $!\n";
  send($kernel, pack("H*", $hex), 0) && defined recv($kernel, my $reply, 65536, 0) or die "netlink: $!\n";
  $! = -unpack("x16 l", $reply) and die "netlink: $!\n";
}

sub copy {
  my ($from, $to) = @_;
  my $count;
  while ($count = sysread $from, my $bytes, 65536) {
    while (length $bytes) { substr $bytes, 0, syswrite($to, $bytes) // hang_up($from, $to), "" }
  }
  hang_up($from, $to) unless defined $count;
  shutdown $to, SHUT_WR;
  exit;
}

sub hang_up { shutdown $_, SHUT_RDWR for @_; exit }

sub carry {
  my ($client) = @_;
  my $meant = getsockopt($client, IPPROTO_IP, SO_ORIGINAL_DST) or exit;
  socket(my $server, AF_INET, SOCK_STREAM, 0) or exit;
  setsockopt $_, IPPROTO_TCP, TCP_NODELAY, 1 for $client, $server;
  connect $server, pack_sockaddr_in($port, inet_aton($gate)) or exit;
  syswrite $server, substr $meant, 2, 6;
  (fork // exit) ? copy($client, $server) : copy($server, $client);
}

$SIG{CHLD} = $SIG{PIPE} = "IGNORE";
socket(my $listener, AF_INET, SOCK_STREAM, 0) or die "socket: $!\n";
bind($listener, pack_sockaddr_in($port, INADDR_LOOPBACK)) && listen($listener, 4096) or die "listen: $!\n";
syswrite STDOUT, "listening\n";

# It ends when the runner lets go of its input.
my $watched = "";
vec($watched, $_, 1) = 1 for fileno STDIN, fileno $listener;
while (select(my $ready = $watched, undef, undef, undef)) {
  exit if vec $ready, fileno STDIN, 1;
  accept(my $client, $listener) or next;
  carry($client) unless fork // 1;
}
