# For RHEL 8 and later, Fedora and SUSE. `scripts/package srpm` makes the source package, for mock.
# Each library that only some verbs need can be left out: rpmbuild --without libibnetdisc.
%bcond_without libarchive
%bcond_without libpcap
%bcond_without libkmod
%bcond_without libibverbs
%bcond_without libibnetdisc

%{!?_vpath_builddir: %global _vpath_builddir build}
# The build records paths relative to the source tree, where the debugsource step would find no file.
%undefine _debugsource_packages

Name:           roced
Version:        0.1.0
Release:        1%{?dist}
Summary:        Daemon that keeps RDMA NICs at their declared state
License:        MIT
Group:          System Environment/Daemons
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  cmake >= 3.18
BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconfig(json-c) >= 0.13
BuildRequires:  pkgconfig(libnl-3.0)
BuildRequires:  pkgconfig(libnl-genl-3.0)
BuildRequires:  pkgconfig(libsystemd) >= 239
BuildRequires:  pkgconfig(libudev)
BuildRequires:  pkgconfig(smartcols)
BuildRequires:  pkgconfig(yaml-0.1)
%{?systemd_ordering}

# These are loaded at run time. They go by soname, since each distribution has its own package names.
%if %{with libarchive}
BuildRequires:  pkgconfig(libarchive)
Recommends:     libarchive.so.13()(64bit)
%endif
%if %{with libpcap}
BuildRequires:  pkgconfig(libpcap) >= 1.9.1
Recommends:     libpcap.so.1()(64bit)
%endif
%if %{with libkmod}
BuildRequires:  pkgconfig(libkmod)
Recommends:     libkmod.so.2()(64bit)
%endif
%if %{with libibverbs}
BuildRequires:  pkgconfig(libibverbs) >= 1.11
Recommends:     libibverbs.so.1()(64bit)
%endif
# Only suggested, so that the distribution's copy is never pulled in beside NVIDIA's rdma-core.
%if %{with libibnetdisc}
BuildRequires:  pkgconfig(libibmad)
BuildRequires:  pkgconfig(libibnetdisc)
BuildRequires:  pkgconfig(libibumad)
Suggests:       libibnetdisc.so.5()(64bit)
%endif
Suggests:       mstflint
Suggests:       perftest

%description
roced keeps the RoCE and InfiniBand ports of a host at the state declared in
/etc/roce: PFC, trust, ETS, buffers, ECN, ToS and more. It writes only what
differs, reads it back, and sets it again after a driver restart. rocectl is
its command line. The package holds no active configuration, so installing
it changes no NIC.

%prep
%autosetup

%build
%{?set_build_flags}
cmake -S . -B %{_vpath_builddir} -DBUILD_TESTING=OFF \
    -DCMAKE_INSTALL_PREFIX=%{_prefix} \
    -DCMAKE_INSTALL_SBINDIR=%{_sbindir} \
    -DCMAKE_INSTALL_DOCDIR=%{_docdir}/%{name} \
    -DROCED_UNIT_DIR=lib/systemd/system \
    -DROCED_UDEV_DIR=lib/udev \
    -DROCED_ZSH_DIR=share/zsh/site-functions \
    -DROCED_LIBARCHIVE=%{with libarchive} \
    -DROCED_LIBPCAP=%{with libpcap} \
    -DROCED_LIBKMOD=%{with libkmod} \
    -DROCED_LIBIBVERBS=%{with libibverbs} \
    -DROCED_LIBIBNETDISC=%{with libibnetdisc} \
    %{?cmake_options}
cmake --build %{_vpath_builddir} %{?_smp_mflags}

%install
DESTDIR=%{buildroot} cmake --install %{_vpath_builddir}
# rpm does this by itself, but not Debian's.
gzip -9n %{buildroot}%{_mandir}/man[58]/*

%check
for example in conf/examples/*.yaml; do
    %{buildroot}%{_bindir}/rocectl validate --strict --config "$example"
done

# Not systemd's macros: RHEL's presets would leave the host unguarded, and with no
# configuration the running daemon changes nothing.
%post
if [ "$1" -eq 1 ]; then
    systemctl --quiet --no-reload enable roced.service || :
fi
if [ -d /run/systemd/system ]; then
    # The udev rule does this only for devices that appear from now on.
    if [ -n "$(ls /sys/class/infiniband 2>/dev/null)" ]; then
        modprobe --quiet --use-blacklist rdma_cm || :
    fi
    systemctl daemon-reload || :
    if [ "$1" -eq 1 ]; then
        systemctl start roced.service || :
    else
        systemctl try-restart roced.service || :
    fi
fi

%preun
if [ "$1" -eq 0 ]; then
    systemctl --quiet --no-reload disable roced.service roced-wait-online.service || :
    if [ -d /run/systemd/system ]; then
        systemctl stop roced-wait-online.service roced.service roced-worker.socket roced-witness.socket || :
    fi
fi

# The files in /etc/roce are the administrator's, and stay.
%postun
if [ "$1" -eq 0 ]; then
    rm -rf /var/lib/roced /run/roced
    if [ -d /run/systemd/system ]; then
        systemctl daemon-reload || :
    fi
fi

%files
%license LICENSE
%doc %{_docdir}/%{name}
%dir %{_sysconfdir}/roce
%{_bindir}/rocectl
%{_sbindir}/roced
%{_prefix}/lib/systemd/system/roced*
%{_prefix}/lib/systemd/catalog/roced.catalog
%{_prefix}/lib/udev/rules.d/90-roced.rules
%{_datadir}/%{name}
%{_datadir}/dbus-1/system.d/org.roced.Agent1.conf
%{_datadir}/bash-completion/completions/rocectl
%{_datadir}/zsh/site-functions/_rocectl
%{_mandir}/man5/*.5*
%{_mandir}/man8/*.8*

%changelog
* Fri Dec 25 2026 The roced contributors <roced@packages.invalid> - 0.1.0-1
- The changes are in the git history.
