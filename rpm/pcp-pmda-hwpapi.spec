Name:           pcp-pmda-hwpapi
Version:        1.1.0
Release:        1%{?dist}
Summary:        Performance Co-Pilot agent for hardware performance counters
License:        GPL-2.0-or-later
Source0:        pmdapapi-%{version}.tar.gz

BuildRequires:  clang
BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  libbpf-devel
BuildRequires:  libcap-devel
BuildRequires:  libpfm-devel
BuildRequires:  papi-devel
BuildRequires:  pcp
BuildRequires:  pcp-libs-devel >= 6
Requires:       pcp >= 6
Requires(post): pcp
Requires(preun): pcp

# The plug-in is for pminfo -L and dbpmda; nothing links against it.
%global __provides_exclude ^pmda_papi

%description
This agent serves the processor's performance counters as the papi metrics of
Performance Co-Pilot (PCP): PAPI presets, the kernel's generic events, and
native and uncore events, for the host, each CPU, cgroups and processes.
Nothing is counted until a client asks for it.

The package also has the "pcp papi" command, derived metrics, and settings
for pmchart, pmrep, pmlogger and pmie.

# rpmbuild --define 'kernel_source PATH' also packages the vendor tables, from that tree or archive.
%if %{defined kernel_source}
%package tables
Summary:        Processor vendors' events and metrics for pcp-pmda-hwpapi
License:        GPL-2.0-only
BuildArch:      noarch
BuildRequires:  python3

%description tables
With these tables the agent knows each x86, Arm and POWER processor's events
and metrics under the names that perf gives them.  They are made from the lists
in the Linux source.

%files tables
%{_datadir}/pcp/hwpapi
%endif

%prep
%autosetup -n pmdapapi-%{version}

%build
%set_build_flags
%make_build WERROR=
%if %{defined kernel_source}
tables/make-tables build/tables %{kernel_source}
%endif

%install
%make_install
# PCP's directories differ between distributions, so the list is made from what was installed.
{
    find %{buildroot} -type d \( -path '*/hwpapi*' -o -name papi \) -printf '%%%%dir /%%P\n'
    find %{buildroot} ! -type d -printf '/%%P\n' |
        sed -e 's|^%{_sysconfdir}/pcp/|%%config(noreplace) &|' -e 's|^%{_mandir}/.*|&*|'
} | grep -v %{_datadir}/pcp/hwpapi >files.list

%pretrans -p <lua>
-- The first release had a link here, which rpm cannot replace with a directory.
local path = "/var/lib/pcp/pmdas/papi"
if posix.readlink(path) then
    os.remove(path)
end

%post
# Install also restarts an agent that is running.  It would start a stopped pmcd, so then pmcd is
# left a note to run it later.  An agent that was taken out of pmcd stays out after an upgrade.
. /etc/pcp.conf
agent=$PCP_PMDAS_DIR/hwpapi
if [ "$1" = 1 ] || grep -qs '^hwpapi[[:space:]]' "$PCP_PMCDCONF_PATH"; then
    if ! pminfo -h unix: pmcd.version >/dev/null 2>&1 || ! "$agent/Install" </dev/null >/dev/null; then
        touch "$agent/.NeedInstall"
    fi
fi

%preun
. /etc/pcp.conf
agent=$PCP_PMDAS_DIR/hwpapi
if [ "$1" = 0 ]; then
    rm -f "$agent"/.NeedInstall*
    if grep -qs '^hwpapi[[:space:]]' "$PCP_PMCDCONF_PATH"; then
        "$agent/Remove" </dev/null >/dev/null || :
    fi
fi

%files -f files.list
%license COPYING
%doc README.md docs/*

%changelog
* Thu Dec 31 2026 pmdapapi maintainers - 1.1.0-1
- Counts of every cgroup and task, vendor events, stat, verify and the fleet kit.

* Fri Dec 25 2026 pmdapapi maintainers - 1.0.0-1
- First release.
