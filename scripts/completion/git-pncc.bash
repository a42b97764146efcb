# Completion of git pncc for bash, from "git pncc completion bash". It needs Git's own.

_git_pncc() {
	local at=$((${__git_cmd_idx:-1} + 1)) flag=$prev i
	[[ ${words[0]} == *git-pncc ]] && at=1
	if ((cword <= at)); then
		__gitcomp 'init status check run batch log blame verify sync inspect show diff report recover checkpoint abandon revoke forget fetch push publish approve hooks ci note doctor completion help version'
		return
	fi
	for ((i = at + 1; i < cword; i++)); do
		if [[ ${words[at]},${words[i]} == run,-- ]]; then
			((i + 1 == cword)) && __gitcomp_nl "$(compgen -c -- "$cur")"
			return
		fi
	done
	if [[ $cur == --*=* ]]; then
		flag=${cur%%=*}
		local cur=${cur#*=}
	fi
	case ${words[at]},$flag in
	init,--ci) __gitcomp 'github gitlab' ;;
	init,--agent) __gitcomp 'claude codex gemini' ;;
	check,--rev) __git_complete_revlist ;;
	check,--range) __git_complete_revlist ;;
	check,--policy) __git_complete_revlist ;;
	check,--base) __git_complete_revlist ;;
	check,--branch) __gitcomp '' ;;
	check,--jobs) __gitcomp '' ;;
	check,--remote) __gitcomp_nl "$(__git_remotes)" ;;
	check,--wait-timeout) __gitcomp '' ;;
	check,--human) __gitcomp '' ;;
	check,--persona) __gitcomp '' ;;
	check,--runtime) __gitcomp '' ;;
	check,--development-id) __gitcomp '' ;;
	check,--authorization-scope) __gitcomp '' ;;
	check,--source-anchor) __gitcomp '' ;;
	run,--id) __gitcomp '' ;;
	run,--message) __gitcomp '' ;;
	run,--timeout) __gitcomp '' ;;
	run,--branch) __gitcomp '' ;;
	run,--from) __git_complete_revlist ;;
	run,--onto) __gitcomp '' ;;
	run,--setup) __gitcomp '' ;;
	run,--input) : ;;
	run,--env) __gitcomp '' ;;
	run,--after) __gitcomp_nl "$(git pncc completion refs 2>/dev/null)" ;;
	run,--stdin) __gitcomp 'auto wait none' ;;
	run,--stdin-prefix) __gitcomp '' ;;
	run,--title) __gitcomp '' ;;
	run,--agent) __gitcomp 'auto codex claude gemini none' ;;
	run,--retry-on) __gitcomp 'transient COMMAND_FAILED COMMAND_KILLED TIMED_OUT CANCELLED PROVIDER_AUTH PROVIDER_RATE_LIMITED PROVIDER_QUOTA PROVIDER_CONTEXT_LENGTH PROVIDER_UNAVAILABLE PROVIDER_ERROR AGENT_LIMIT' ;;
	run,--max-attempts) __gitcomp '' ;;
	run,--remote) __gitcomp_nl "$(__git_remotes)" ;;
	run,--claim-owner) __gitcomp '' ;;
	run,--wait-timeout) __gitcomp '' ;;
	run,--human) __gitcomp '' ;;
	run,--persona) __gitcomp '' ;;
	run,--runtime) __gitcomp '' ;;
	run,--development-id) __gitcomp '' ;;
	run,--authorization-scope) __gitcomp '' ;;
	run,--source-anchor) __gitcomp '' ;;
	batch,-j|batch,--jobs) __gitcomp '' ;;
	batch,--max-fixes) __gitcomp '' ;;
	batch,--max-cost) __gitcomp '' ;;
	batch,--max-tokens) __gitcomp '' ;;
	batch,--timeout) __gitcomp '' ;;
	batch,--setup) __gitcomp '' ;;
	batch,--agent) __gitcomp 'auto codex claude gemini none' ;;
	batch,--name) __gitcomp '' ;;
	batch,--from) __git_complete_revlist ;;
	batch,--retry-on) __gitcomp 'transient COMMAND_FAILED COMMAND_KILLED TIMED_OUT CANCELLED PROVIDER_AUTH PROVIDER_RATE_LIMITED PROVIDER_QUOTA PROVIDER_CONTEXT_LENGTH PROVIDER_UNAVAILABLE PROVIDER_ERROR AGENT_LIMIT' ;;
	batch,--max-attempts) __gitcomp '' ;;
	batch,--retry-delay) __gitcomp '' ;;
	batch,--remote) __gitcomp_nl "$(__git_remotes)" ;;
	batch,--claim-owner) __gitcomp '' ;;
	batch,--human) __gitcomp '' ;;
	batch,--persona) __gitcomp '' ;;
	batch,--runtime) __gitcomp '' ;;
	batch,--development-id) __gitcomp '' ;;
	batch,--authorization-scope) __gitcomp '' ;;
	batch,--source-anchor) __gitcomp '' ;;
	log,-n|log,--max-count) __gitcomp '' ;;
	log,--since) __gitcomp 'today yesterday' ;;
	log,--status) __gitcomp 'succeeded failed' ;;
	log,--verdict) __gitcomp 'bound draft approved unbound active claimed queued interrupted unproven abandoned revoked conflict invalid' ;;
	log,--code) __gitcomp 'COMMAND_FAILED COMMAND_KILLED TIMED_OUT CANCELLED PROVIDER_AUTH PROVIDER_RATE_LIMITED PROVIDER_QUOTA PROVIDER_CONTEXT_LENGTH PROVIDER_UNAVAILABLE PROVIDER_ERROR AGENT_LIMIT' ;;
	log,--kind) __gitcomp 'run check publish capture approve' ;;
	log,--id) __gitcomp '' ;;
	log,--batch) __gitcomp '' ;;
	log,--persona) __gitcomp '' ;;
	log,--human) __gitcomp '' ;;
	log,--development-id) __gitcomp '' ;;
	log,--sum-by) __gitcomp 'persona human development-id id program model kind status verdict code day' ;;
	blame,--rev) __git_complete_revlist ;;
	blame,-L|blame,--lines) __gitcomp '' ;;
	verify,--clone) __gitcomp '' ;;
	verify,--range) __git_complete_revlist ;;
	verify,--rev) __git_complete_revlist ;;
	verify,--branch) __gitcomp '' ;;
	verify,--require) __gitcomp '' ;;
	verify,--policy) __git_complete_revlist ;;
	report,--format) __gitcomp '' ;;
	report,--branch) __gitcomp '' ;;
	recover,--wait-timeout) __gitcomp '' ;;
	recover,--remote) __gitcomp_nl "$(__git_remotes)" ;;
	checkpoint,--wait-timeout) __gitcomp '' ;;
	checkpoint,--message) __gitcomp '' ;;
	checkpoint,--human) __gitcomp '' ;;
	checkpoint,--remote) __gitcomp_nl "$(__git_remotes)" ;;
	abandon,--reason) __gitcomp '' ;;
	abandon,--remote) __gitcomp_nl "$(__git_remotes)" ;;
	abandon,--human) __gitcomp '' ;;
	abandon,--wait-timeout) __gitcomp '' ;;
	revoke,--reason) __gitcomp '' ;;
	revoke,--remote) __gitcomp_nl "$(__git_remotes)" ;;
	revoke,--human) __gitcomp '' ;;
	forget,--older-than) __gitcomp '' ;;
	forget,--remote) __gitcomp_nl "$(__git_remotes)" ;;
	publish,--branch) __gitcomp '' ;;
	publish,--title) __gitcomp '' ;;
	publish,--wait-timeout) __gitcomp '' ;;
	publish,--human) __gitcomp '' ;;
	publish,--persona) __gitcomp '' ;;
	publish,--runtime) __gitcomp '' ;;
	publish,--development-id) __gitcomp '' ;;
	publish,--authorization-scope) __gitcomp '' ;;
	publish,--source-anchor) __gitcomp '' ;;
	approve,--reason) __gitcomp '' ;;
	approve,--waive) __gitcomp '' ;;
	approve,--rev) __git_complete_revlist ;;
	approve,--policy) __git_complete_revlist ;;
	approve,--remote) __gitcomp_nl "$(__git_remotes)" ;;
	approve,--human) __gitcomp '' ;;
	hooks,--agent) __gitcomp 'claude codex gemini' ;;
	ci,--base) __git_complete_revlist ;;
	ci,--branch) __gitcomp '' ;;
	ci,--remote) __gitcomp_nl "$(__git_remotes)" ;;
	ci,--summary) : ;;
	ci,--jobs) __gitcomp '' ;;
	ci,--human) __gitcomp '' ;;
	*)
		case ${words[at]},$cur in
		init,-*) __gitcomp '--sign --ci --agent --check --json' ;;
		status,-*) __gitcomp '--json' ;;
		check,-*) __gitcomp '--worktree --staged --rev --range --policy --base --branch --retry --force --jobs --fail-fast --remote --no-wait --wait-timeout --human --persona --runtime --development-id --authorization-scope --source-anchor --json' ;;
		run,-*) __gitcomp '--id --message --timeout --retry --rollback --isolate --branch --from --onto --setup --input --env --after --stdin --stdin-prefix --title --agent --keep-output --keep-log --record-args --force --retry-on --max-attempts --allow-descendant --restore --remote --share --claim-owner --no-wait --wait-timeout --human --persona --runtime --development-id --authorization-scope --source-anchor --json' ;;
		batch,-*) __gitcomp '--jobs --check --max-fixes --max-cost --max-tokens --timeout --setup --agent --name --from --chain --retry --retry-on --max-attempts --retry-delay --remote --share --claim-owner --human --persona --runtime --development-id --authorization-scope --source-anchor --json' ;;
		log,-*) __gitcomp '--max-count --since --status --verdict --code --kind --id --batch --persona --human --development-id --sum-by --json' ;;
		blame,-*) __gitcomp '--rev --lines --json' ;;
		verify,-*) __gitcomp '--strict --fetch --clone --range --rev --branch --require --policy --allow-empty --json' ;;
		sync,-*) __gitcomp '--repair --json' ;;
		inspect,-*|show,-*) __gitcomp '--output --json' ;;
		diff,-*) __gitcomp '--json' ;;
		report,-*) __gitcomp '--format --branch --json' ;;
		recover,-*) __gitcomp '--no-wait --wait-timeout --remote --json' ;;
		checkpoint,-*) __gitcomp '--no-wait --wait-timeout --message --human --remote --json' ;;
		abandon,-*) __gitcomp '--reason --rollback --force --remote --human --no-wait --wait-timeout --json' ;;
		revoke,-*) __gitcomp '--reason --remote --human --json' ;;
		forget,-*) __gitcomp '--older-than --cache --remote --json' ;;
		fetch,-*) __gitcomp '--json' ;;
		push,-*) __gitcomp '--json' ;;
		publish,-*) __gitcomp '--branch --title --retry --force --no-wait --wait-timeout --human --persona --runtime --development-id --authorization-scope --source-anchor --json' ;;
		approve,-*) __gitcomp '--reason --waive --rev --policy --remote --human --json' ;;
		hooks,-*) __gitcomp '--server --agent --check --json' ;;
		ci,-*) __gitcomp '--base --branch --no-run --no-gate --remote --summary --jobs --human --json' ;;
		note,-*) __gitcomp '--json' ;;
		doctor,-*) __gitcomp '--json' ;;
		completion,-*) __gitcomp '--json' ;;
		help,-*) __gitcomp '--man --json' ;;
		version,-*) __gitcomp '--json' ;;
		init,*) __gitcomp '' ;;
		status,*) __gitcomp '' ;;
		check,*) __gitcomp '' ;;
		run,*) __gitcomp_nl "$(compgen -c -- "$cur")" ;;
		batch,*) : ;;
		log,*) __gitcomp '' ;;
		blame,*) : ;;
		verify,*) __gitcomp_nl "$(__git_remotes)" ;;
		sync,*) __gitcomp_nl "$(__git_remotes)" ;;
		inspect,*|show,*) __gitcomp_nl "$(git pncc completion refs 2>/dev/null)" ;;
		diff,*) __gitcomp_nl "$(git pncc completion refs 2>/dev/null)" ;;
		report,*) __gitcomp_nl "$(git pncc completion refs 2>/dev/null)" ;;
		recover,*) __gitcomp_nl "$(git pncc completion refs 2>/dev/null)" ;;
		checkpoint,*) __gitcomp_nl "$(git pncc completion refs 2>/dev/null)" ;;
		abandon,*) __gitcomp_nl "$(git pncc completion refs 2>/dev/null)" ;;
		revoke,*) __gitcomp_nl "$(git pncc completion refs 2>/dev/null)" ;;
		forget,*) __gitcomp_nl "$(git pncc completion refs 2>/dev/null)" ;;
		fetch,*) __gitcomp_nl "$(__git_remotes)" ;;
		push,*) __gitcomp_nl "$(__git_remotes)" ;;
		publish,*) __gitcomp_nl "$(__git_remotes)" ;;
		approve,*) __gitcomp '' ;;
		hooks,*) __gitcomp 'install uninstall run' ;;
		ci,*) __gitcomp '' ;;
		note,*) __gitcomp '' ;;
		doctor,*) __gitcomp '' ;;
		completion,*) __gitcomp 'bash zsh fish refs' ;;
		help,*) __gitcomp 'init status check run batch log blame verify sync inspect show diff report recover checkpoint abandon revoke forget fetch push publish approve hooks ci note doctor completion help version' ;;
		version,*) __gitcomp '' ;;
		esac
		;;
	esac
}

if declare -F __git_complete >/dev/null; then __git_complete git-pncc _git_pncc; fi
